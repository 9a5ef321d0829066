package assignor.kafka.consumer;

import assignor.kafka.internal.FlatGroup;
import assignor.kafka.internal.FlatGroup.Member;
import assignor.kafka.internal.FlatGroup.Topic;
import assignor.kafka.internal.NumberedSets;
import assignor.kafka.internal.Reply;
import assignor.kafka.internal.Request;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Assignment;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.GroupAssignment;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;

/** Translates a leader's view of its group into arrays, and the library's reply back. */
final class ClassicGroup {
    /** Before kafka-clients 3.4 a subscription has neither, and calling for them is an error. */
    private static final boolean HAS_RACK_AND_GENERATION =
        Arrays.stream(Subscription.class.getMethods()).map(Method::getName)
            .filter(Set.of("rackId", "generationId")::contains).count() == 2;

    private final FlatGroup<String> flat;

    ClassicGroup(Cluster cluster, Map<String, Subscription> subscriptions) {
        var topicSets = new NumberedSets<String>();
        List<Member> members = new ArrayList<>(subscriptions.size());
        List<String> lastTopics = null;
        int topicSet = 0;
        for (Map.Entry<String, Subscription> entry : subscriptions.entrySet()) {
            Subscription member = entry.getValue();
            // Most members subscribe alike, and comparing names costs less than hashing them.
            if (!member.topics().equals(lastTopics)) {
                lastTopics = member.topics();
                topicSet = topicSets.number(lastTopics);
            }
            String rack = HAS_RACK_AND_GENERATION ? member.rackId().orElse("") : "";
            int generation = HAS_RACK_AND_GENERATION ? member.generationId().orElse(-1) : -1;
            members.add(new Member(entry.getKey(), topicSet, rack, generation, member.userData()));
        }
        flat = new FlatGroup<>(members, topicSets, name -> cluster.partitionsForTopic(name).size());
        for (int member = 0; member < members.size(); member++) {
            for (TopicPartition owned : subscriptions.get(flat.members().get(member).id()).ownedPartitions()) {
                flat.claim(member, flat.topic(owned.topic()), owned.partition());
            }
        }
        if (flat.wantsRacks()) {
            flat.topics().forEach(topic -> readRacks(cluster, topic));
        }
    }

    private void readRacks(Cluster cluster, Topic<String> topic) {
        List<String> racks = new ArrayList<>();
        for (PartitionInfo partition : cluster.partitionsForTopic(topic.name())) {
            racks.clear();
            for (Node replica : partition.replicas()) {
                if (replica != null && replica.hasRack()) {
                    racks.add(replica.rack());
                }
            }
            // Metadata that is still arriving can leave a gap in a topic's partition numbers.
            if (partition.partition() < topic.size()) {
                flat.setRacks(topic, partition.partition(), racks);
            }
        }
    }

    Request writeTo(Request request) {
        return flat.writeTo(request);
    }

    GroupAssignment toAssignment(Reply reply) {
        int[][] shares = reply.lists();
        Map<String, Assignment> assignments = new HashMap<>();
        for (int member = 0; member < shares.length; member++) {
            List<TopicPartition> share = new ArrayList<>(shares[member].length);
            Topic<String> topic = null;
            for (int slot : shares[member]) {
                if (topic == null || slot < topic.start() || slot >= topic.end()) {
                    topic = flat.topicOf(slot);
                }
                share.add(new TopicPartition(topic.name(), slot - topic.start()));
            }
            assignments.put(flat.members().get(member).id(), new Assignment(share, reply.bytes()));
        }
        return new GroupAssignment(assignments);
    }
}
