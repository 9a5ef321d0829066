package assignor.kafka.consumer;

import assignor.kafka.internal.Reply;
import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.ObjectName;

/** Shows a leader's decisions to operators, in the log and through JMX. */
final class Decisions implements BalancerMXBean {
    private final Settings settings;
    /** This is null unless it is registered. */
    private ObjectName name;
    private double peak = Double.NaN;
    private long rebalances;
    private long moves;
    private String decision = "No offsets have been read yet.";
    private String kind = "starting";

    Decisions(Settings settings) {
        this.settings = settings;
    }

    /** Takes a decision as src/leader.rs writes it, and returns whether it is to rebalance. */
    synchronized boolean record(Reply reply) {
        boolean rebalance = reply.number() != 0;
        int moved = reply.number();
        String lastKind = kind;
        peak = Double.longBitsToDouble(reply.longNumber());
        kind = reply.text();
        decision = (rebalance ? "Rebalancing to move " + moved + " of its partitions: " : "No rebalance: ")
            + reply.text();
        if (rebalance) {
            rebalances++;
            moves += moved;
        }
        // A decision comes every few seconds, and mostly repeats the last.
        if (rebalance || !kind.equals(lastKind)) {
            Leader.LOG.info("Group {}: {}", settings.groupId(), decision);
        } else {
            Leader.LOG.debug("Group {}: {}", settings.groupId(), decision);
        }
        return rebalance;
    }

    synchronized void recordBlind(Throwable cause) {
        peak = Double.NaN;
        kind = "unreadable";
        decision = "Its offsets cannot be read, so it is balanced by count until they can: " + cause;
        Leader.LOG.warn("Group {}: {}", settings.groupId(), decision);
    }

    synchronized void register() {
        try {
            var wanted = new ObjectName("assignor.kafka:type=Balancer,group="
                + ObjectName.quote(settings.groupId()) + ",client-id=" + ObjectName.quote(settings.clientId()));
            ManagementFactory.getPlatformMBeanServer().registerMBean(this, wanted);
            name = wanted;
        } catch (JMException | SecurityException error) {
            Leader.LOG.warn("The balancer of group {} has no MBean.", settings.groupId(), error);
        }
    }

    synchronized void unregister() {
        try {
            if (name != null) {
                ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
            }
        } catch (JMException error) {
            Leader.LOG.debug("{} was unregistered already.", name, error);
        }
        name = null;
    }

    @Override
    public synchronized double getPeak() {
        return peak;
    }

    @Override
    public synchronized long getRebalances() {
        return rebalances;
    }

    @Override
    public synchronized long getMoves() {
        return moves;
    }

    @Override
    public synchronized String getLastDecision() {
        return decision;
    }

    @Override
    public synchronized String getLastDecisionKind() {
        return kind;
    }
}
