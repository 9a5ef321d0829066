package assignor.kafka.internal;

import run.endive.runtime.ExportFunction;
import run.endive.runtime.Instance;
import run.endive.runtime.TrapException;

/**
 * One instance of the Rust library, for one thread at a time. src/lib.rs is the other half.
 *
 * <p>A call that is cut short leaves the instance's memory in an unknown state. The next call then
 * starts on a new instance, and whatever the old one remembered is gone.
 */
public final class Library {
    private final int memoryLimit;
    private Instance idle;

    public Library(int memoryLimit) {
        this.memoryLimit = memoryLimit;
    }

    /** Throws a {@link Failure} if the library refuses, traps, or runs out of memory or time. */
    public Reply call(Request request, Deadline deadline) {
        deadline.check();
        Instance instance = idle == null ? newInstance() : idle;
        idle = null;
        FlatMemory memory = (FlatMemory) instance.memory();
        memory.stopAt(deadline);
        Reply reply;
        try {
            int numbers = invoke(instance.export("numbers"), request.numberCount);
            memory.writeWords(numbers, request.numbers, request.numberCount);
            memory.write(invoke(instance.export("bytes"), request.byteCount), request.bytes, 0, request.byteCount);
            reply = new Reply(memory, invoke(instance.export("call")));
        } catch (TrapException trap) {
            int panic = invoke(instance.export("last_panic"));
            String cause = panic == 0 ? trap.getMessage() : new Reply(memory, panic).refusal();
            throw new Failure("the library trapped: " + cause.replace('\n', ' '), trap);
        }
        idle = instance;
        if (reply.refusal() != null) {
            throw new Failure("the library refused: " + reply.refusal());
        }
        return reply;
    }

    /** How much memory the instance holds between calls. */
    long memoryBytes() {
        return idle == null ? 0 : (long) idle.memory().pages() * FlatMemory.PAGE_SIZE;
    }

    private Instance newInstance() {
        return Instance.builder(Rust.load())
            .withMachineFactory(Rust::create)
            .withMemoryFactory(limits -> new FlatMemory(limits.initialPages(), memoryLimit))
            .build();
    }

    private static int invoke(ExportFunction function, long... arguments) {
        return (int) function.apply(arguments)[0];
    }
}
