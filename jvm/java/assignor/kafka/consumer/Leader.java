package assignor.kafka.consumer;

import assignor.kafka.internal.Deadline;
import assignor.kafka.internal.Failure;
import assignor.kafka.internal.Library;
import assignor.kafka.internal.Reply;
import assignor.kafka.internal.Request;
import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One consumer's time as the leader of a weighted group. It holds the library's balancer, feeds it
 * offsets from a thread of its own, and starts the rebalances that it asks for.
 */
final class Leader {
    static final Logger LOG = LoggerFactory.getLogger("assignor.kafka.consumer");

    /** One look that fails costs nothing. After these many in a row, the group goes by count. */
    private static final int FAILURES_UNTIL_BLIND = 3;
    private static final long FIRST_PAUSE_MILLIS = 1_000;
    private static final long BLIND_PAUSE_MILLIS = 30_000;
    private static final long CLOSE_MILLIS = 5_000;

    private final Settings settings;
    private final String strategy;
    /** Kafka closes no assignor, so the thread also ends once its consumer has been collected. */
    private final WeakReference<ClassicAssignor> assignor;
    private final Decisions decisions;
    private final CountDownLatch stopped = new CountDownLatch(1);
    private volatile String memberId;
    private Thread thread;

    // The polling thread and ours share these three, under this object's lock.
    private Library balancer = newLibrary();
    private int rounds;
    private boolean isBlind;

    Leader(Settings settings, ClassicAssignor assignor) {
        this.settings = settings;
        this.assignor = new WeakReference<>(assignor);
        strategy = assignor.name();
        decisions = new Decisions(settings);
    }

    /** One round, with what the balancer has learned. Without that it goes by count. */
    synchronized Reply assign(ClassicGroup group) {
        rounds++;
        if (!isBlind) {
            try {
                return balancer.call(group.writeTo(settings.request("lead")), Deadline.never());
            } catch (Failure failure) {
                LOG.warn("The balancer of group {} failed, so this rebalance goes by count.",
                    settings.groupId(), failure);
                balancer = newLibrary();
            }
        }
        return balancer.call(group.writeTo(new Request("lead by count")), Deadline.never());
    }

    /**
     * Starts the thread, unless it runs. The consumer is in the group under this id. Returns false
     * if this leader has stopped, which is for good.
     */
    synchronized boolean watch(String ownId) {
        if (isStopped()) {
            return false;
        }
        memberId = ownId;
        if (thread == null) {
            decisions.register();
            thread = new Thread(this::run, "assignor-balancer-" + settings.clientId());
            thread.setDaemon(true);
            thread.start();
        }
        return true;
    }

    /** Tells the thread to end. An interrupt could keep a visitor from leaving the group. */
    void stop() {
        decisions.unregister();
        stopped.countDown();
    }

    boolean isStopped() {
        return stopped.getCount() == 0 || assignor.get() == null;
    }

    /** Stops, and waits for a visitor to leave, since the process may be about to end. */
    void close() {
        stop();
        try {
            if (thread != null) {
                thread.join(CLOSE_MILLIS);
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        LOG.info("{} leads group {}, and watches its offsets.", settings.clientId(), settings.groupId());
        try (Offsets offsets = new Offsets(settings, this::isStopped)) {
            long pause = FIRST_PAUSE_MILLIS;
            int failures = 0;
            while (!stopped.await(pause, TimeUnit.MILLISECONDS) && !isStopped()) {
                try {
                    pause = look(offsets);
                    failures = 0;
                } catch (ExecutionException | RuntimeException | LinkageError error) {
                    LOG.debug("A look at group {} failed.", settings.groupId(), error);
                    if (++failures >= FAILURES_UNTIL_BLIND && !isStopped()) {
                        goBlind(error instanceof ExecutionException ? error.getCause() : error);
                        pause = BLIND_PAUSE_MILLIS;
                    }
                }
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        } finally {
            stop();
            LOG.info("{} no longer watches group {}.", settings.clientId(), settings.groupId());
        }
    }

    /** Shows the group to the balancer, and acts on its answer. Returns the time until the next look. */
    private long look(Offsets offsets) throws ExecutionException, InterruptedException {
        int roundsBefore = rounds();
        String ownId = memberId;
        ConsumerGroupDescription group = offsets.describe();
        boolean isMember = group.members().stream().anyMatch(member -> member.consumerId().equals(ownId));
        boolean isStable = Offsets.isStable(group);
        if (!isMember || isStable && !group.partitionAssignor().equals(strategy)) {
            stopUnlessRejoined(ownId, roundsBefore);
            return FIRST_PAUSE_MILLIS;
        }
        if (!isStable) {
            return FIRST_PAUSE_MILLIS;
        }
        Reply reply = observe(offsets.read(group, settings.request("look")), roundsBefore);
        if (reply == null) {
            return FIRST_PAUSE_MILLIS;
        }
        long pause = reply.longNumber();
        if (decisions.record(reply) && !isStopped()) {
            Visitor.startRebalance(settings, this::isStopped);
        }
        return pause;
    }

    /** Returns null if a round has come between, since the offsets are then those of other owners. */
    private synchronized Reply observe(Request look, int roundsBefore) {
        if (rounds != roundsBefore) {
            return null;
        }
        Reply reply = balancer.call(look, Deadline.never());
        if (isBlind) {
            isBlind = false;
            LOG.info("The offsets of group {} can be read again.", settings.groupId());
        }
        return reply;
    }

    private synchronized void stopUnlessRejoined(String ownId, int roundsBefore) {
        if (rounds == roundsBefore && memberId.equals(ownId)) {
            stop();
        }
    }

    private synchronized int rounds() {
        return rounds;
    }

    private synchronized void goBlind(Throwable cause) {
        if (!isBlind) {
            isBlind = true;
            // It will miss rounds, so what it knows of the group would go stale.
            balancer = newLibrary();
            decisions.recordBlind(cause);
        }
    }

    private static Library newLibrary() {
        return new Library(ClassicAssignor.MEMORY_LIMIT);
    }
}
