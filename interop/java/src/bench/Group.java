package bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;

/** A group as interop/bench sends it. */
record Group(List<Topic> topics, List<Member> members) {
    /** {@code racks} is empty, or has the racks of each partition, its leader's first. */
    record Topic(String name, int partitions, List<List<String>> racks) {}

    record Member(
            String id, Optional<String> rack, int generation, List<String> topics, List<TopicPartition> owned) {
        /** What this member sends in JoinGroup. An eager member has revoked everything by then. */
        ByteBuffer subscription(boolean cooperative) {
            ByteBuffer userData = cooperative ? ByteBuffer.allocate(4).putInt(0, generation) : null;
            List<TopicPartition> held = cooperative ? owned : List.of();
            return ConsumerProtocol.serializeSubscription(
                    new Subscription(topics, userData, held, generation, rack));
        }
    }

    static Group read(BufferedReader in, int topics, int members) throws IOException {
        var group = new Group(new ArrayList<>(), new ArrayList<>());
        for (int topic = 0; topic < topics; topic++) {
            String[] fields = in.readLine().split("\t", -1);
            var racks = words(fields[2]).map(word -> List.of(word.split(","))).toList();
            group.topics.add(new Topic(fields[0], Integer.parseInt(fields[1]), racks));
        }
        for (int member = 0; member < members; member++) {
            String[] fields = in.readLine().split("\t", -1);
            group.members.add(new Member(
                    fields[0],
                    Optional.of(fields[1]).filter(rack -> !rack.isEmpty()),
                    Integer.parseInt(fields[2]),
                    words(fields[3]).map(group::topicName).toList(),
                    words(fields[4]).map(group::partition).toList()));
        }
        return group;
    }

    String format(Map<String, List<TopicPartition>> result) {
        Map<String, Integer> numbers = new HashMap<>();
        topics.forEach(topic -> numbers.put(topic.name, numbers.size()));
        var text = new StringBuilder();
        for (Member member : members) {
            for (TopicPartition partition : result.getOrDefault(member.id, List.of())) {
                text.append(numbers.get(partition.topic())).append(':').append(partition.partition()).append(' ');
            }
            text.append('\t');
        }
        return text.toString();
    }

    /** A client's metadata, with one broker in each rack. */
    Cluster cluster() {
        Map<String, Node> brokers = new HashMap<>();
        List<PartitionInfo> partitions = new ArrayList<>();
        for (Topic topic : topics) {
            for (int partition = 0; partition < topic.partitions; partition++) {
                List<String> racks = topic.racks.isEmpty() ? List.of("") : topic.racks.get(partition);
                Node[] replicas = racks.stream().map(rack -> broker(brokers, rack)).toArray(Node[]::new);
                partitions.add(new PartitionInfo(topic.name, partition, replicas[0], replicas, replicas));
            }
        }
        return new Cluster("bench", brokers.values(), partitions, Set.of(), Set.of());
    }

    private static Node broker(Map<String, Node> brokers, String rack) {
        return brokers.computeIfAbsent(
                rack, name -> new Node(brokers.size(), "localhost", 9092, name.isEmpty() ? null : name));
    }

    private String topicName(String number) {
        return topics.get(Integer.parseInt(number)).name;
    }

    private TopicPartition partition(String pair) {
        String[] parts = pair.split(":");
        return new TopicPartition(topicName(parts[0]), Integer.parseInt(parts[1]));
    }

    private static Stream<String> words(String field) {
        return Arrays.stream(field.split(" ")).filter(word -> !word.isEmpty());
    }
}
