/* Prints where librdkafka's partitioners put each key. The format is in src/lib.rs. */

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <rdkafka.h>

typedef int32_t partitioner_fn(const rd_kafka_topic_t *, const void *, size_t, int32_t, void *,
                               void *);

static const struct {
    const char *preset;
    partitioner_fn *function;
} PARTITIONERS[] = {
    {"librdkafka", rd_kafka_msg_partitioner_consistent_random},
    {"librdkafka-consistent", rd_kafka_msg_partitioner_consistent},
    {"librdkafka-murmur2", rd_kafka_msg_partitioner_murmur2},
    {"librdkafka-murmur2-random", rd_kafka_msg_partitioner_murmur2_random},
    {"librdkafka-fnv1a", rd_kafka_msg_partitioner_fnv1a},
    {"librdkafka-fnv1a-random", rd_kafka_msg_partitioner_fnv1a_random},
    {"librdkafka-random", rd_kafka_msg_partitioner_random},
};

static const size_t PARTITIONER_COUNT = sizeof PARTITIONERS / sizeof *PARTITIONERS;

static void print_partition(partitioner_fn *function, const rd_kafka_topic_t *topic,
                            const void *key, size_t length, int32_t count) {
    /* Among this many partitions, three random picks do not all coincide. */
    const int32_t many = 1 << 30;
    int32_t first = function(topic, key, length, many, NULL, NULL);
    if (function(topic, key, length, many, NULL, NULL) == first &&
        function(topic, key, length, many, NULL, NULL) == first) {
        printf(" %" PRId32, function(topic, key, length, count, NULL, NULL));
    } else {
        printf(" -");
    }
}

static void answer(const rd_kafka_topic_t *topic, int32_t count, const char *text) {
    unsigned char bytes[256];
    size_t length = 0;
    int has_key = strcmp(text, "null") != 0;
    while (has_key && sscanf(text + strlen("0x") + 2 * length, "%2hhx", &bytes[length]) == 1) {
        length++;
    }
    for (size_t index = 0; index < PARTITIONER_COUNT; index++) {
        print_partition(PARTITIONERS[index].function, topic, has_key ? bytes : NULL, length, count);
    }
    printf("\n");
}

int main(void) {
    /* The random partitioners need a topic, and so a producer. It is given no broker. */
    char error[512];
    rd_kafka_t *producer = rd_kafka_new(RD_KAFKA_PRODUCER, NULL, error, sizeof error);
    if (!producer) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    rd_kafka_topic_t *topic = rd_kafka_topic_new(producer, "keys", NULL);

    for (size_t index = 0; index < PARTITIONER_COUNT; index++) {
        printf(" %s", PARTITIONERS[index].preset);
    }
    printf("\n");
    int32_t count;
    char text[512];
    while (scanf("%" SCNd32 " %511s", &count, text) == 2) {
        answer(topic, count, text);
    }

    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(producer);
    return 0;
}
