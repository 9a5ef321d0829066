package assignor.kafka.broker;

import assignor.kafka.internal.Deadline;
import assignor.kafka.internal.FlatGroup;
import assignor.kafka.internal.Request;

/**
 * The broker-side assignor named {@code weighted}. It balances by the weights and capacities that
 * one member, such as {@code assignor balance}, has written into its rack. Without readable weights
 * it leaves members what they own, and places the rest by count.
 */
public final class Weighted extends Plugin {
    /** Kafka makes the instance, from {@code group.consumer.assignors}. */
    public Weighted() {
        super("weighted", Fallback::evenly);
    }

    @Override
    int[][] shares(FlatGroup<?> group, Deadline deadline) {
        int[][] shares = call(group.writeTo(new Request("assign by rack")), deadline);
        if (shares.length == group.members().size()) {
            return shares;
        }
        LOG.info("No member of a group has weights that the weighted assignor can read, so each "
            + "keeps its partitions. One of the members is {}.", group.members().get(0).id());
        return Fallback.withoutMoves(group);
    }
}
