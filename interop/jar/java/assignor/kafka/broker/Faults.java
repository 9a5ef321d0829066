package assignor.kafka.broker;

import assignor.kafka.internal.Deadline;
import assignor.kafka.internal.FlatGroup;
import assignor.kafka.internal.NumberedSets;
import assignor.kafka.internal.Request;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Plug-ins that fail on every group, each in its own way and under its own name. All but
 * {@link Invalid} make the real library fail, by giving it another request.
 */
public final class Faults {
    private Faults() {}

    private abstract static class Fault extends Plugin {
        Fault() {
            super("sticky", Fallback::evenly);
        }

        @Override
        public String name() {
            return getClass().getSimpleName().toLowerCase(Locale.ROOT);
        }
    }

    /** The library panics. */
    public static final class Trap extends Fault {
        public Trap() {}

        @Override
        int[][] call(Request request, Deadline deadline) {
            return super.call(new Request("assign").text("sticky"), deadline);
        }
    }

    /** The request is larger than the library's memory may be. */
    public static final class Memory extends Fault {
        public Memory() {}

        @Override
        public void configure(Map<String, ?> settings) {
            super.configure(Map.of(MEMORY, 2 << 20, DEADLINE, 60_000));
        }

        @Override
        int[][] call(Request request, Deadline deadline) {
            return super.call(request.bytes(ByteBuffer.allocate(2 << 20)), deadline);
        }
    }

    /** The group has one partition more than the library accepts. */
    public static final class Limit extends Fault {
        public Limit() {}

        @Override
        int[][] call(Request request, Deadline deadline) {
            Request huge = new Request("assign").text("sticky").number(0);
            huge.number(1).text("huge").number(10_000_001).number(0);
            return super.call(huge.number(0).number(0), deadline);
        }
    }

    /** The library is still at work when the time is up. */
    public static final class Late extends Fault {
        private final Request slow = chain(2_000);

        public Late() {}

        @Override
        int[][] call(Request request, Deadline deadline) {
            return super.call(slow, Deadline.after(1));
        }
    }

    /** The result has a partition that does not exist. */
    public static final class Invalid extends Fault {
        public Invalid() {}

        @Override
        int[][] call(Request request, Deadline deadline) {
            int[][] shares = super.call(request, deadline);
            Arrays.stream(shares).filter(share -> share.length > 0).findFirst()
                .ifPresent(share -> share[share.length - 1] = FlatGroup.NOBODY);
            return shares;
        }
    }

    /** The strategy of co-partitioned groups traps, so that its own fallback runs. */
    public static final class PairedTrap extends Plugin {
        public PairedTrap() {
            super("copartitioned", Fallback::byPartitionNumber);
        }

        @Override
        int[][] call(Request request, Deadline deadline) {
            return super.call(new Request("assign").text("sticky"), deadline);
        }
    }

    /** A request in which member i takes topics i and i + 1, of 100 partitions each. */
    public static Request chain(int size) {
        var topics = new NumberedSets<Integer>();
        List<FlatGroup.Member> members = new ArrayList<>();
        for (int member = 0; member < size; member++) {
            int subscription = topics.number(List.of(member, member + 1));
            members.add(new FlatGroup.Member("C" + member, subscription, "", -1, null));
        }
        var group = new FlatGroup<>(members, topics, topic -> 100);
        return group.writeTo(new Request("assign").text("sticky"));
    }
}
