package assignor.kafka.internal;

import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * Calls the library for any number of threads, each on an instance of its own. It starts no thread,
 * and no call depends on an earlier one, so there is nothing to close.
 */
public final class Pool {
    /** An instance that has grown past this size is not kept for the next call. */
    private static final int KEPT_BYTES = 16 << 20;

    /** There are at most as many instances as there have ever been calls at once. */
    private final Deque<Library> idle = new ConcurrentLinkedDeque<>();
    private final int memoryLimit;

    public Pool(int memoryLimit) {
        this.memoryLimit = memoryLimit;
    }

    /** As {@link Library#call}. */
    public Reply call(Request request, Deadline deadline) {
        Library library = Objects.requireNonNullElseGet(idle.poll(), () -> new Library(memoryLimit));
        try {
            return library.call(request, deadline);
        } finally {
            if (library.memoryBytes() <= KEPT_BYTES) {
                idle.push(library);
            }
        }
    }
}
