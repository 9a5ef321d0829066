package kip848;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.coordinator.group.api.assignor.ConsumerGroupPartitionAssignor;
import org.apache.kafka.coordinator.group.api.assignor.GroupAssignment;
import org.apache.kafka.coordinator.group.api.assignor.GroupSpec;
import org.apache.kafka.coordinator.group.api.assignor.MemberAssignment;
import org.apache.kafka.coordinator.group.api.assignor.SubscribedTopicDescriber;
import org.apache.kafka.coordinator.group.modern.MemberAssignmentImpl;

/** The twin of `Shuffle` in tests/reconcile/kafka/player.rs, which explains it. */
public abstract class Shuffle implements ConsumerGroupPartitionAssignor {
    /** How often either assignor has run in this history. */
    static int runs;

    private final String name;

    Shuffle(String name) {
        this.name = name;
    }

    /** The default. Kafka breaks a tie in hash order, in which this name comes before the other. */
    public static final class A extends Shuffle {
        /** Kafka makes it by reflection. */
        public A() {
            super("p");
        }
    }

    /** The other one that members may ask for. */
    public static final class B extends Shuffle {
        /** Kafka makes it by reflection. */
        public B() {
            super("o");
        }
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public GroupAssignment assign(GroupSpec group, SubscribedTopicDescriber topics) {
        int salt = ++runs + name.charAt(0);
        Map<Uuid, TreeSet<String>> subscribers = new TreeMap<>();
        Map<String, MemberAssignment> result = new HashMap<>();
        for (String id : group.memberIds()) {
            var member = group.memberSubscription(id);
            salt += member.rackId().map(String::length).orElse(0);
            salt += member.instanceId().map(String::length).orElse(0);
            for (Uuid topic : member.subscribedTopicIds()) {
                subscribers.computeIfAbsent(topic, key -> new TreeSet<>()).add(id);
            }
            result.put(id, new MemberAssignmentImpl(new HashMap<>()));
        }
        for (var entry : subscribers.entrySet()) {
            Uuid topic = entry.getKey();
            List<String> readers = List.copyOf(entry.getValue());
            for (int partition = 0; partition < topics.numPartitions(topic); partition++) {
                String owner = readers.get((salt / 2 + partition) % readers.size());
                for (String id : readers) {
                    Set<Integer> had = group.memberAssignment(id).partitions().getOrDefault(topic, Set.of());
                    if (had.contains(partition) && (salt + partition) % 3 != 0) {
                        owner = id;
                    }
                }
                result.get(owner).partitions().computeIfAbsent(topic, key -> new HashSet<>()).add(partition);
            }
        }
        return new GroupAssignment(result);
    }
}
