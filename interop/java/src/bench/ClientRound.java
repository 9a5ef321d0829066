package bench;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.GroupSubscription;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.TopicPartition;

/**
 * The decoding, assigning and encoding in ConsumerCoordinator.onLeaderElected, without its
 * bookkeeping of topics and its logging.
 */
final class ClientRound implements Job {
    private final CooperativeStickyAssignor assignor = new CooperativeStickyAssignor();
    private final Cluster cluster;
    private final Map<String, ByteBuffer> joinGroup = new LinkedHashMap<>();
    private Map<String, ByteBuffer> syncGroup;

    ClientRound(Group group) {
        cluster = group.cluster();
        group.members().forEach(member -> joinGroup.put(member.id(), member.subscription(true)));
    }

    @Override
    public void call() {
        Map<String, Subscription> subscriptions = new HashMap<>();
        joinGroup.forEach((member, bytes) ->
                subscriptions.put(member, ConsumerProtocol.deserializeSubscription(bytes.duplicate())));
        var shares = assignor.assign(cluster, new GroupSubscription(subscriptions)).groupAssignment();
        syncGroup = new HashMap<>();
        shares.forEach((member, share) -> syncGroup.put(member, ConsumerProtocol.serializeAssignment(share)));
    }

    @Override
    public Map<String, List<TopicPartition>> result() {
        Map<String, List<TopicPartition>> result = new HashMap<>();
        syncGroup.forEach((member, bytes) ->
                result.put(member, ConsumerProtocol.deserializeAssignment(bytes.duplicate()).partitions()));
        return result;
    }
}
