package jar;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.GroupSubscription;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.coordinator.group.api.assignor.ConsumerGroupPartitionAssignor;
import org.apache.kafka.coordinator.group.api.assignor.GroupSpec;
import org.apache.kafka.coordinator.group.api.assignor.SubscribedTopicDescriber;
import org.apache.kafka.coordinator.group.api.assignor.SubscriptionType;
import org.apache.kafka.coordinator.group.modern.Assignment;
import org.apache.kafka.coordinator.group.modern.GroupSpecImpl;
import org.apache.kafka.coordinator.group.modern.MemberSubscriptionAndAssignmentImpl;

/**
 * A group for one of the jar's classes. {@code topics} has the racks of each partition, and
 * {@code members} has each member's JoinGroup bytes.
 */
public record Case(String assignor, Map<String, List<List<String>>> topics, Map<String, byte[]> members) {
    static final ObjectMapper JSON = new ObjectMapper();

    /** One member's part of a result. */
    public record Share(Map<String, Set<Integer>> partitions, int[] userData) {}

    static Case parse(String line) {
        try {
            return JSON.readValue(line, Case.class);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    Map<String, Share> run(Object instance) {
        return instance instanceof ConsumerPartitionAssignor classic
            ? lead(classic)
            : coordinate((ConsumerGroupPartitionAssignor) instance, new Describer(), false);
    }

    private Map<String, Subscription> subscriptions() {
        Map<String, Subscription> decoded = new HashMap<>();
        members.forEach((id, bytes) ->
            decoded.put(id, ConsumerProtocol.deserializeSubscription(ByteBuffer.wrap(bytes))));
        return decoded;
    }

    private Map<String, Share> lead(ConsumerPartitionAssignor classic) {
        List<PartitionInfo> partitions = new ArrayList<>();
        topics.forEach((topic, racks) -> {
            // A client's metadata lists partitions in no particular order.
            for (int partition = racks.size() - 1; partition >= 0; partition--) {
                Node[] replicas = racks.get(partition).stream()
                    .map(rack -> new Node(0, "localhost", 0, rack)).toArray(Node[]::new);
                partitions.add(new PartitionInfo(topic, partition, null, replicas, replicas));
            }
        });
        var cluster = new Cluster("cluster", List.of(), partitions, Set.of(), Set.of());
        Map<String, Share> result = new TreeMap<>();
        classic.assign(cluster, new GroupSubscription(subscriptions())).groupAssignment()
            .forEach((id, share) -> result.put(id, new Share(byTopic(share.partitions()), unsigned(share.userData()))));
        return result;
    }

    Map<String, Share> coordinate(ConsumerGroupPartitionAssignor plugin, SubscribedTopicDescriber describer,
            boolean calledHomogeneous) {
        Map<String, Share> result = new TreeMap<>();
        plugin.assign(spec(calledHomogeneous), describer).members().forEach((id, share) -> {
            Map<String, Set<Integer>> partitions = new TreeMap<>();
            share.partitions().forEach((topic, numbers) -> partitions.put(name(topic), new TreeSet<>(numbers)));
            result.put(id, new Share(partitions, null));
        });
        return result;
    }

    /** What a member owns stands for its old target. */
    private GroupSpec spec(boolean calledHomogeneous) {
        Map<String, MemberSubscriptionAndAssignmentImpl> specs = new HashMap<>();
        Set<List<String>> distinct = new HashSet<>();
        subscriptions().forEach((id, member) -> {
            Map<Uuid, Set<Integer>> target = new HashMap<>();
            byTopic(member.ownedPartitions()).forEach((topic, numbers) -> target.put(id(topic), numbers));
            Set<Uuid> subscribed = member.topics().stream().map(Case::id).collect(Collectors.toSet());
            distinct.add(member.topics());
            specs.put(id, new MemberSubscriptionAndAssignmentImpl(
                member.rackId(), Optional.empty(), subscribed, new Assignment(target)));
        });
        var type = calledHomogeneous || distinct.size() <= 1
            ? SubscriptionType.HOMOGENEOUS
            : SubscriptionType.HETEROGENEOUS;
        return new GroupSpecImpl(specs, type, Map.of());
    }

    class Describer implements SubscribedTopicDescriber {
        @Override
        public int numPartitions(Uuid topic) {
            return topics.containsKey(name(topic)) ? topics.get(name(topic)).size() : -1;
        }

        @Override
        public Set<String> racksForPartition(Uuid topic, int partition) {
            return new HashSet<>(topics.get(name(topic)).get(partition));
        }
    }

    /** A topic's id spells its name and then dashes, so that ids sort as the names do. */
    private static Uuid id(String name) {
        return Uuid.fromString(name + "-".repeat(21 - name.length()) + "A");
    }

    private static String name(Uuid id) {
        String text = id.toString();
        return text.substring(0, text.indexOf('-'));
    }

    private static Map<String, Set<Integer>> byTopic(List<TopicPartition> partitions) {
        Map<String, Set<Integer>> topics = new TreeMap<>();
        partitions.forEach(owned ->
            topics.computeIfAbsent(owned.topic(), name -> new TreeSet<>()).add(owned.partition()));
        return topics;
    }

    private static int[] unsigned(ByteBuffer buffer) {
        if (buffer == null) {
            return null;
        }
        byte[] bytes = Utils.toArray(buffer);
        int[] numbers = new int[bytes.length];
        Arrays.setAll(numbers, at -> Byte.toUnsignedInt(bytes[at]));
        return numbers;
    }
}
