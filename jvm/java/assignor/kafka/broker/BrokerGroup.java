package assignor.kafka.broker;

import assignor.kafka.internal.Deadline;
import assignor.kafka.internal.FlatGroup;
import assignor.kafka.internal.FlatGroup.Member;
import assignor.kafka.internal.FlatGroup.Topic;
import assignor.kafka.internal.NumberedSets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.coordinator.group.api.assignor.GroupAssignment;
import org.apache.kafka.coordinator.group.api.assignor.GroupSpec;
import org.apache.kafka.coordinator.group.api.assignor.MemberAssignment;
import org.apache.kafka.coordinator.group.api.assignor.MemberSubscription;
import org.apache.kafka.coordinator.group.api.assignor.SubscribedTopicDescriber;
import org.apache.kafka.coordinator.group.api.assignor.SubscriptionType;

/** Translates the coordinator's view of a group into arrays, and the members' shares back. */
final class BrokerGroup {
    private final GroupSpec spec;
    private final SubscribedTopicDescriber describer;
    private final FlatGroup<Uuid> flat;
    /** How many partitions each member's old target lists, including those that are gone. */
    private final int[] oldSizes;

    BrokerGroup(GroupSpec spec, SubscribedTopicDescriber describer) {
        this.spec = spec;
        this.describer = describer;
        boolean alike = spec.subscriptionType() == SubscriptionType.HOMOGENEOUS;
        var subscriptions = new NumberedSets<Uuid>();
        List<Member> members = new ArrayList<>(spec.memberIds().size());
        int subscription = 0;
        int lastSize = -1;
        for (String id : spec.memberIds()) {
            MemberSubscription member = spec.memberSubscription(id);
            Set<Uuid> topics = member.subscribedTopicIds();
            // The broker calls a group homogeneous even while a member lacks the topics of a pattern
            // that is yet to be resolved. The size tells such a member from the others.
            if (!alike || topics.size() != lastSize) {
                subscription = subscriptions.number(topics);
                lastSize = topics.size();
            }
            members.add(new Member(id, subscription, member.rackId().orElse(""), -1, null));
        }
        flat = new FlatGroup<>(members, subscriptions, describer::numPartitions);
        oldSizes = new int[members.size()];
        for (int member = 0; member < oldSizes.length; member++) {
            readOldTarget(member);
        }
    }

    private void readOldTarget(int member) {
        oldTarget(member).partitions().forEach((id, partitions) -> {
            Topic<Uuid> topic = flat.topic(id);
            oldSizes[member] += partitions.size();
            for (int partition : partitions) {
                flat.claim(member, topic, partition);
            }
        });
    }

    private MemberAssignment oldTarget(int member) {
        return spec.memberAssignment(flat.members().get(member).id());
    }

    FlatGroup<Uuid> flat() {
        return flat;
    }

    /** Asks the broker for each partition's racks, which is the slowest part of reading a group. */
    void readRacks(Deadline deadline) {
        if (!flat.wantsRacks()) {
            return;
        }
        for (Topic<Uuid> topic : flat.topics()) {
            deadline.check();
            for (int partition = 0; partition < topic.size(); partition++) {
                flat.setRacks(topic, partition, describer.racksForPartition(topic.key(), partition));
            }
        }
    }

    GroupAssignment toAssignment(int[][] shares) {
        Map<String, MemberAssignment> targets = new HashMap<>(2 * shares.length);
        for (int member = 0; member < shares.length; member++) {
            int[] share = shares[member];
            String id = flat.members().get(member).id();
            targets.put(id, isOldTarget(member, share) ? oldTarget(member) : new Share(flat, share));
        }
        return new GroupAssignment(targets);
    }

    private boolean isOldTarget(int member, int[] share) {
        boolean isSame = share.length == oldSizes[member];
        for (int place = 0; isSame && place < share.length; place++) {
            isSame = flat.previousOwner(share[place]) == member;
        }
        return isSame;
    }

    /** Every member's old target. */
    static GroupAssignment unchanged(GroupSpec spec) {
        Map<String, MemberAssignment> shares = new HashMap<>();
        spec.memberIds().forEach(id -> shares.put(id, spec.memberAssignment(id)));
        return new GroupAssignment(shares);
    }
}
