package assignor.kafka.internal;

import java.nio.ByteBuffer;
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
 * access pays for that. This one serves a module with one thread and no passive data. The array is
 * of words, which is what the library mostly reads, and tools/Streamline.java points the library's
 * classes at the static methods. Those must stay a few bytes long, so that HotSpot inlines them all.
 *
 * <p>It also keeps the deadline, by looking at the clock every so many turns of the library's loops.
 * The runtime's own way to stop code is an interrupt, which needs a second thread and would close a
 * broker's open files.
 */
final class FlatMemory implements Memory {
    /** This many take well under a millisecond in compiled code. */
    private static final int TURNS_BETWEEN_CHECKS = 1 << 14;

    private final int initialPages;
    private final int limit;
    /** The byte at the lowest address is the least significant of its word. */
    private int[] words = {};
    private int pages;
    private long stackPointer;
    private Deadline deadline = Deadline.never();
    private int turnsUntilCheck;

    FlatMemory(int initialPages, int limit) {
        this.initialPages = initialPages;
        this.limit = limit;
        grow(initialPages);
    }

    /** Makes the library throw a {@link Failure} soon after the deadline. */
    void stopAt(Deadline deadline) {
        this.deadline = deadline;
        turnsUntilCheck = TURNS_BETWEEN_CHECKS;
    }

    int[] readWords(int address, int count) {
        return Arrays.copyOfRange(words, address >>> 2, (address >>> 2) + count);
    }

    void writeWords(int address, int[] source, int count) {
        System.arraycopy(source, 0, words, address >>> 2, count);
    }

    static void countTurn(Memory memory) {
        if (--((FlatMemory) memory).turnsUntilCheck < 0) {
            ((FlatMemory) memory).checkDeadline();
        }
    }

    private void checkDeadline() {
        turnsUntilCheck = TURNS_BETWEEN_CHECKS;
        deadline.check();
    }

    static int alignedReadInt(int base, int offset, Memory memory) {
        return ((FlatMemory) memory).words[base + offset >>> 2];
    }

    static void alignedWriteInt(int base, int value, int offset, Memory memory) {
        ((FlatMemory) memory).words[base + offset >>> 2] = value;
    }

    static long alignedReadLong(int base, int offset, Memory memory) {
        int[] words = ((FlatMemory) memory).words;
        int index = base + offset >>> 2;
        return words[index] & 0xffffffffL | (long) words[index + 1] << 32;
    }

    static void alignedWriteLong(int base, long value, int offset, Memory memory) {
        int[] words = ((FlatMemory) memory).words;
        int index = base + offset >>> 2;
        words[index] = (int) value;
        words[index + 1] = (int) (value >> 32);
    }

    static long readStackPointer(int global, Memory memory) {
        return ((FlatMemory) memory).stackPointer;
    }

    static void writeStackPointer(long value, int global, Memory memory) {
        ((FlatMemory) memory).stackPointer = value;
    }

    /** Throws at the limit, since Rust would only abort without a reason if it were refused. */
    @Override
    public int grow(int morePages) {
        long needed = (pages + Integer.toUnsignedLong(morePages)) * PAGE_SIZE;
        if (needed > limit) {
            throw new Failure("the group needs more than " + limit + " bytes of memory");
        }
        // One word is spare, since an unaligned access reads the word after its first.
        if (needed / Integer.BYTES >= words.length) {
            words = Arrays.copyOf(words, (int) Math.min(limit, 2 * needed) / Integer.BYTES + 1);
        }
        pages += morePages;
        return pages - morePages;
    }

    @Override
    public void initialize(Instance instance, DataSegment[] segments) {
        stackPointer = instance.global(0).getValue();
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
        return (byte) (words[address >>> 2] >> (address << 3));
    }

    @Override
    public short readShort(int address) {
        return (short) readInt(address);
    }

    @Override
    public long readU16(int address) {
        return Short.toUnsignedLong(readShort(address));
    }

    @Override
    public int readInt(int address) {
        return (int) (alignedReadLong(address, 0, this) >> (address << 3 & 24));
    }

    @Override
    public long readLong(int address) {
        return readInt(address) & 0xffffffffL | (long) readInt(address + 4) << 32;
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
        var bytes = ByteBuffer.allocate(length + 2 * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        int skipped = address & 3;
        bytes.asIntBuffer().put(words, address >>> 2, (skipped + length + 3) / Integer.BYTES);
        return Arrays.copyOfRange(bytes.array(), skipped, skipped + length);
    }

    @Override
    public void writeByte(int address, byte value) {
        words[address >>> 2] ^= ((read(address) ^ value) & 0xff) << (address << 3);
    }

    @Override
    public void writeShort(int address, short value) {
        writeByte(address, (byte) value);
        writeByte(address + 1, (byte) (value >> 8));
    }

    @Override
    public void writeI32(int address, int value) {
        int shift = address << 3 & 24;
        long others = alignedReadLong(address, 0, this) & ~(0xffffffffL << shift);
        alignedWriteLong(address, others | (value & 0xffffffffL) << shift, 0, this);
    }

    @Override
    public void writeLong(int address, long value) {
        writeI32(address, (int) value);
        writeI32(address + 4, (int) (value >> 32));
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
        int head = beforeWords(address, length);
        int count = (length - head) / Integer.BYTES;
        var whole = ByteBuffer.wrap(data, offset + head, length - head).order(ByteOrder.LITTLE_ENDIAN);
        whole.asIntBuffer().get(words, address + head >>> 2, count);
        for (int index = 0; index < head; index++) {
            writeByte(address + index, data[offset + index]);
        }
        for (int index = head + count * Integer.BYTES; index < length; index++) {
            writeByte(address + index, data[offset + index]);
        }
    }

    /** How many bytes of a range come before its first whole word. */
    private static int beforeWords(int address, int length) {
        return Math.min(-address & 3, length);
    }

    @Override
    public void copy(int destination, int source, int length) {
        if (((destination | source | length) & 3) == 0) {
            System.arraycopy(words, source >>> 2, words, destination >>> 2, length >>> 2);
        } else if (destination > source && destination - source < length) {
            write(destination, readBytes(source, length));
        } else {
            int done = 0;
            for (int head = beforeWords(destination, length); done < head; done++) {
                writeByte(destination + done, read(source + done));
            }
            for (; done <= length - Integer.BYTES; done += Integer.BYTES) {
                words[destination + done >>> 2] = readInt(source + done);
            }
            for (; done < length; done++) {
                writeByte(destination + done, read(source + done));
            }
        }
    }

    @Override
    public void fill(byte value, int start, int end) {
        int address = start;
        for (; address < end && (address & 3) != 0; address++) {
            writeByte(address, value);
        }
        Arrays.fill(words, address >>> 2, end >>> 2, (value & 0xff) * 0x01010101);
        for (address = Math.max(address, end & ~3); address < end; address++) {
            writeByte(address, value);
        }
    }

    @Override
    public void zero() {
        Arrays.fill(words, 0);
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
