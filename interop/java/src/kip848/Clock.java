package kip848;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorTimer;

/** A time that moves only when told to, and the members' timers on it. */
final class Clock implements Time, CoordinatorTimer<CoordinatorRecord> {
    private record Entry(String key, long deadline, TimeoutOperation<CoordinatorRecord> operation) {}

    private final Map<String, Entry> timers = new HashMap<>();
    /** Kafka takes a time of 0 to mean "never". */
    private long now = 1;

    /** Removes and returns the earliest timer that is due, or null. */
    TimeoutOperation<CoordinatorRecord> takeDue() {
        return timers.values().stream()
            // The other timers belong to the whole broker, such as the one that deletes empty groups.
            .filter(entry -> entry.deadline <= now && entry.key.contains("-timeout-"))
            .min(Comparator.comparingLong(Entry::deadline))
            .map(entry -> timers.remove(entry.key).operation)
            .orElse(null);
    }

    void cancelAll() {
        timers.clear();
    }

    @Override
    public long milliseconds() {
        return now;
    }

    @Override
    public long nanoseconds() {
        return TimeUnit.MILLISECONDS.toNanos(now);
    }

    @Override
    public void sleep(long milliseconds) {
        now += milliseconds;
    }

    @Override
    public void schedule(
            String key, long delay, TimeUnit unit, boolean retry, TimeoutOperation<CoordinatorRecord> operation) {
        timers.put(key, new Entry(key, now + unit.toMillis(delay), operation));
    }

    @Override
    public void schedule(
            String key, long delay, TimeUnit unit, boolean retry, long backoff,
            TimeoutOperation<CoordinatorRecord> operation) {
        schedule(key, delay, unit, retry, operation);
    }

    @Override
    public void scheduleIfAbsent(
            String key, long delay, TimeUnit unit, boolean retry, TimeoutOperation<CoordinatorRecord> operation) {
        if (!isScheduled(key)) {
            schedule(key, delay, unit, retry, operation);
        }
    }

    @Override
    public void cancel(String key) {
        timers.remove(key);
    }

    @Override
    public boolean isScheduled(String key) {
        return timers.containsKey(key);
    }
}
