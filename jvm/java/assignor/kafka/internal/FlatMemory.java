package assignor.kafka.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import run.endive.runtime.ConstantEvaluators;
import run.endive.runtime.Instance;
import run.endive.runtime.Memory;
import run.endive.wasm.types.ActiveDataSegment;
import run.endive.wasm.types.DataSegment;

/**
 * The library's memory as one array on the Java heap, with a limit on its size.
 *
 * <p>The runtime's own memories are lists of pages, so that threads can share them, and every
 * access pays for that. This one serves a module with one thread and no passive data.
 *
 * <p>It also keeps the deadline, by looking at the clock every so many writes. The runtime's own way
 * to stop code is an interrupt, which needs a second thread and would close a broker's open files.
 */
final class FlatMemory implements Memory {
    private static final VarHandle SHORTS = view(short[].class);
    private static final VarHandle INTS = view(int[].class);
    private static final VarHandle LONGS = view(long[].class);
    /** This many take well under a millisecond in compiled code. */
    private static final int WRITES_BETWEEN_CHECKS = 1 << 14;

    private final int initialPages;
    private final int limit;
    private byte[] bytes = {};
    private int pages;
    private Deadline deadline = Deadline.never();
    private int writesUntilCheck;

    FlatMemory(int initialPages, int limit) {
        this.initialPages = initialPages;
        this.limit = limit;
        grow(initialPages);
    }

    private static VarHandle view(Class<?> array) {
        return MethodHandles.byteArrayViewVarHandle(array, ByteOrder.LITTLE_ENDIAN);
    }

    /** Makes a write throw a {@link Failure} soon after the deadline. */
    void stopAt(Deadline deadline) {
        this.deadline = deadline;
        writesUntilCheck = WRITES_BETWEEN_CHECKS;
    }

    private void countWrite() {
        if (--writesUntilCheck < 0) {
            writesUntilCheck = WRITES_BETWEEN_CHECKS;
            deadline.check();
        }
    }

    /** Throws at the limit, since Rust would only abort without a reason if it were refused. */
    @Override
    public int grow(int morePages) {
        long needed = (pages + Integer.toUnsignedLong(morePages)) * PAGE_SIZE;
        if (needed > limit) {
            throw new Failure("the group needs more than " + limit + " bytes of memory");
        }
        if (needed > bytes.length) {
            bytes = Arrays.copyOf(bytes, (int) Math.min(limit, needed + needed / 2));
        }
        pages += morePages;
        return pages - morePages;
    }

    @Override
    public void initialize(Instance instance, DataSegment[] segments) {
        for (DataSegment segment : segments) {
            var offset = ((ActiveDataSegment) segment).offsetInstructions();
            int address = (int) ConstantEvaluators.computeConstantValue(instance, offset)[0];
            write(address, segment.data());
        }
    }

    @Override
    public int pages() {
        return pages;
    }

    @Override
    public int initialPages() {
        return initialPages;
    }

    @Override
    public int maximumPages() {
        return limit / PAGE_SIZE;
    }

    @Override
    public boolean shared() {
        return false;
    }

    @Override
    public byte read(int address) {
        return bytes[address];
    }

    @Override
    public short readShort(int address) {
        return (short) SHORTS.get(bytes, address);
    }

    @Override
    public long readU16(int address) {
        return Short.toUnsignedLong(readShort(address));
    }

    @Override
    public int readInt(int address) {
        return (int) INTS.get(bytes, address);
    }

    @Override
    public long readLong(int address) {
        return (long) LONGS.get(bytes, address);
    }

    @Override
    public long readF32(int address) {
        return readInt(address);
    }

    @Override
    public float readFloat(int address) {
        return Float.intBitsToFloat(readInt(address));
    }

    @Override
    public long readF64(int address) {
        return readLong(address);
    }

    @Override
    public double readDouble(int address) {
        return Double.longBitsToDouble(readLong(address));
    }

    @Override
    public byte[] readBytes(int address, int length) {
        return Arrays.copyOfRange(bytes, address, address + length);
    }

    @Override
    public void writeByte(int address, byte value) {
        bytes[address] = value;
    }

    @Override
    public void writeShort(int address, short value) {
        SHORTS.set(bytes, address, value);
    }

    @Override
    public void writeI32(int address, int value) {
        countWrite();
        INTS.set(bytes, address, value);
    }

    @Override
    public void writeLong(int address, long value) {
        countWrite();
        LONGS.set(bytes, address, value);
    }

    @Override
    public void writeF32(int address, float value) {
        writeI32(address, Float.floatToRawIntBits(value));
    }

    @Override
    public void writeF64(int address, double value) {
        writeLong(address, Double.doubleToRawLongBits(value));
    }

    @Override
    public void write(int address, byte[] data, int offset, int length) {
        System.arraycopy(data, offset, bytes, address, length);
    }

    @Override
    public void copy(int destination, int source, int length) {
        System.arraycopy(bytes, source, bytes, destination, length);
    }

    @Override
    public void fill(byte value, int start, int end) {
        Arrays.fill(bytes, start, end, value);
    }

    @Override
    public void zero() {
        Arrays.fill(bytes, (byte) 0);
    }

    @Override
    public void initPassiveSegment(int segment, int destination, int offset, int length) {
        throw new UnsupportedOperationException("passive data");
    }

    @Override
    public void drop(int segment) {
        throw new UnsupportedOperationException("passive data");
    }

    @Override
    @SuppressWarnings("removal")
    public Object lock(int address) {
        throw new UnsupportedOperationException("threads");
    }

    @Override
    @SuppressWarnings("removal")
    public int waitOn(int address, int expected, long timeout) {
        throw new UnsupportedOperationException("threads");
    }

    @Override
    @SuppressWarnings("removal")
    public int waitOn(int address, long expected, long timeout) {
        throw new UnsupportedOperationException("threads");
    }

    @Override
    @SuppressWarnings("removal")
    public int notify(int address, int threads) {
        throw new UnsupportedOperationException("threads");
    }
}
