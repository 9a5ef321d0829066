package assignor.kafka.consumer;

import assignor.kafka.internal.Request;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Configurable;

/**
 * The classic protocol's {@code cooperative-weighted}, which balances by the work that partitions
 * take and by the speed of each member. The consumer that leads the group learns both from offsets,
 * and starts a rebalance when one would help a member that is behind. The others do nothing.
 */
public final class CooperativeWeighted extends ClassicAssignor implements Configurable {
    private Settings settings = new Settings(Map.of());
    /** This is null while another member leads. */
    private Leader leader;
    private boolean ledThisRound;

    /** Kafka makes the instance, from {@code partition.assignment.strategy}. */
    public CooperativeWeighted() {
        super("cooperative-weighted");
    }

    /** Reads the consumer's settings. A bad value fails the consumer's constructor. */
    @Override
    public void configure(Map<String, ?> consumerSettings) {
        settings = new Settings(consumerSettings);
        Link.take(consumerSettings, this::close);
    }

    @Override
    Request userDataRequest() {
        ledThisRound = false;
        return new Request("report").number(settings.capacity());
    }

    @Override
    public GroupAssignment assign(Cluster cluster, GroupSubscription subscriptions) {
        ledThisRound = true;
        ClassicGroup group = new ClassicGroup(cluster, subscriptions.groupSubscription());
        Map<String, Assignment> shares =
            new HashMap<>(group.toAssignment(ask(() -> leader().assign(group))).groupAssignment());
        subscriptions.groupSubscription().forEach((id, member) -> {
            if (member.groupInstanceId().filter(settings::isInstanceId).isPresent()) {
                shares.compute(id, (same, share) -> markedAsLeaders(share));
            }
        });
        return new GroupAssignment(shares);
    }

    @Override
    public void onAssignment(Assignment assignment, ConsumerGroupMetadata metadata) {
        super.onAssignment(assignment, metadata);
        boolean resumes = metadata.groupInstanceId().isPresent() && isLeaders(assignment);
        if ((ledThisRound || resumes) && settings.mayWatch()) {
            // The thread may have stopped just now, on finding the consumer's old id gone.
            if (!leader().watch(metadata.memberId())) {
                leader().watch(metadata.memberId());
            }
        } else if (leader != null) {
            leader.stop();
            leader = null;
        }
    }

    /**
     * A static leader that restarts still leads, but is only handed its old assignment. Empty user
     * data tells it so. Any other would keep a broker from converting the group to KIP-848.
     */
    private static Assignment markedAsLeaders(Assignment share) {
        return share.userData() == null ? new Assignment(share.partitions(), ByteBuffer.allocate(0)) : share;
    }

    private static boolean isLeaders(Assignment share) {
        return share.userData() != null && !share.userData().hasRemaining();
    }

    private Leader leader() {
        if (leader == null || leader.isStopped()) {
            leader = new Leader(settings, this);
        }
        return leader;
    }

    private void close() {
        if (leader != null) {
            leader.close();
        }
    }
}
