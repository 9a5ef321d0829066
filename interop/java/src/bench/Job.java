package bench;

import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** One timed call, with its inputs already built. */
interface Job {
    /** Undoes what a call did to the inputs. Not timed. */
    default void reset() {}

    void call();

    /** What the last call gave each member. */
    Map<String, List<TopicPartition>> result();
}
