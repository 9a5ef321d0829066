package assignor.kafka.consumer;

/**
 * What the leader of a weighted group has decided. It is registered while that consumer leads, as
 * {@code assignor.kafka:type=Balancer,group="...",client-id="..."}.
 */
public interface BalancerMXBean {
    /** The busiest member's load, where 1 is all of its time, or NaN while that is unknown. */
    double getPeak();

    /** How many rebalances this leader has asked for. */
    long getRebalances();

    /** How many partitions it asked to move in them. */
    long getMoves();

    /** The latest decision with its reason, as a sentence. */
    String getLastDecision();

    /** The kind of that reason, as one word for an alert to match. */
    String getLastDecisionKind();
}
