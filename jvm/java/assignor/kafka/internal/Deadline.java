package assignor.kafka.internal;

import java.util.concurrent.TimeUnit;

/** The time that one assignment may take, counted from {@code startNanos}. */
public record Deadline(long startNanos, long millis) {
    public static Deadline after(long millis) {
        return new Deadline(System.nanoTime(), millis);
    }

    public static Deadline never() {
        return after(Long.MAX_VALUE);
    }

    long nanosLeft() {
        return TimeUnit.MILLISECONDS.toNanos(millis) - (System.nanoTime() - startNanos);
    }

    /** Throws a {@link Failure} if the time is up. */
    public void check() {
        if (nanosLeft() <= 0) {
            throw missed();
        }
    }

    Failure missed() {
        return new Failure("the deadline of " + millis + " ms has passed");
    }
}
