package assignor.kafka.internal;

import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Calls the library for any number of threads, and stops a call at its deadline.
 *
 * <p>Only an interrupt can stop the library's code, and a stray interrupt would close the files of
 * a broker's thread. So each call runs on a thread of ours. A thread that has been idle for a
 * minute ends, so there is nothing to close.
 */
public final class Workers {
    private static final ExecutorService THREADS = Executors.newCachedThreadPool(Workers::newThread);

    /** There are as many instances as there have ever been calls at once. */
    private final Deque<Library> idle = new ConcurrentLinkedDeque<>();
    private final int memoryLimit;

    public Workers(int memoryLimit) {
        this.memoryLimit = memoryLimit;
    }

    /** Throws a {@link Failure} for whatever goes wrong. An interrupted caller stays interrupted. */
    public Reply call(Request request, Deadline deadline) {
        deadline.check();
        Future<Reply> reply = THREADS.submit(() -> callIdleInstance(request));
        try {
            return reply.get(deadline.nanosLeft(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException timeout) {
            throw deadline.missed();
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new Failure("the thread was interrupted", interrupt);
        } catch (ExecutionException error) {
            Throwable cause = error.getCause();
            throw cause instanceof Failure failure ? failure : new Failure(cause.toString(), cause);
        } finally {
            reply.cancel(true);
        }
    }

    private Reply callIdleInstance(Request request) {
        Library library = Objects.requireNonNullElseGet(idle.poll(), () -> new Library(memoryLimit));
        try {
            return library.call(request);
        } finally {
            idle.push(library);
        }
    }

    private static Thread newThread(Runnable work) {
        Thread thread = new Thread(work, "assignor-worker");
        thread.setDaemon(true);
        return thread;
    }
}
