package assignor.kafka.internal;

import java.util.concurrent.TimeUnit;

/** The time that one assignment may take. */
public final class Deadline {
    private final long startNanos = System.nanoTime();
    private final long millis;

    private Deadline(long millis) {
        this.millis = millis;
    }

    public static Deadline after(long millis) {
        return new Deadline(millis);
    }

    public static Deadline never() {
        return after(Long.MAX_VALUE);
    }

    /** Throws a {@link Failure} if the time is up. */
    public void check() {
        if (System.nanoTime() - startNanos >= TimeUnit.MILLISECONDS.toNanos(millis)) {
            throw new Failure("the deadline of " + millis + " ms has passed");
        }
    }
}
