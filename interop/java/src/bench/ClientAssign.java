package bench;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.GroupAssignment;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.GroupSubscription;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.RebalanceProtocol;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.TopicPartition;

/** A client assignor's assign call, on subscriptions from the client's own decoder. */
final class ClientAssign implements Job {
    private final ConsumerPartitionAssignor assignor;
    private final Cluster cluster;
    private final GroupSubscription subscriptions;
    private GroupAssignment assignment;

    ClientAssign(ConsumerPartitionAssignor assignor, Group group) {
        this.assignor = assignor;
        cluster = group.cluster();
        boolean cooperative = assignor.supportedProtocols().contains(RebalanceProtocol.COOPERATIVE);
        Map<String, Subscription> decoded = new HashMap<>();
        for (Group.Member member : group.members()) {
            decoded.put(member.id(), ConsumerProtocol.deserializeSubscription(member.subscription(cooperative)));
        }
        subscriptions = new GroupSubscription(decoded);
    }

    /** Reading user data uses it up, and the next call would pay for an exception. */
    @Override
    public void reset() {
        for (Subscription subscription : subscriptions.groupSubscription().values()) {
            if (subscription.userData() != null) {
                subscription.userData().rewind();
            }
        }
    }

    @Override
    public void call() {
        assignment = assignor.assign(cluster, subscriptions);
    }

    @Override
    public Map<String, List<TopicPartition>> result() {
        Map<String, List<TopicPartition>> result = new HashMap<>();
        assignment.groupAssignment().forEach((member, share) -> result.put(member, share.partitions()));
        return result;
    }
}
