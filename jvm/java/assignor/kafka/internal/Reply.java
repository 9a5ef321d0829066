package assignor.kafka.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** The part of the library's reply that is yet to be read. src/message.rs describes the format. */
public final class Reply {
    private final ByteBuffer buffer;
    private final String refusal;

    Reply(byte[] bytes) {
        buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        ByteBuffer reason = bytes();
        refusal = reason == null ? null : StandardCharsets.UTF_8.decode(reason).toString();
    }

    /** Why the library gave no answer, or null if it gave one. */
    String refusal() {
        return refusal;
    }

    public int number() {
        return buffer.getInt();
    }

    public long longNumber() {
        return buffer.getLong();
    }

    public String text() {
        return StandardCharsets.UTF_8.decode(bytes()).toString();
    }

    public int[] numbers() {
        int[] numbers = new int[number()];
        buffer.asIntBuffer().get(numbers);
        buffer.position(buffer.position() + numbers.length * Integer.BYTES);
        return numbers;
    }

    /** The next run of bytes, or null if the library sent none. */
    public ByteBuffer bytes() {
        int length = number();
        if (length < 0) {
            return null;
        }
        byte[] bytes = new byte[length];
        buffer.get(bytes);
        return ByteBuffer.wrap(bytes);
    }
}
