// Prints where sarama's partitioners put each key. The format is in
// interop/partitioners/src/lib.rs.
package main

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/IBM/sarama"
)

var partitioners = []struct {
	preset      string
	partitioner sarama.Partitioner
}{
	{"sarama", sarama.NewConfig().Producer.Partitioner("keys")},
	{"sarama-reference", sarama.NewReferenceHashPartitioner("keys")},
	{"sarama-crc32", sarama.NewConsistentCRCHashPartitioner("keys")},
	{"sarama-murmur2", sarama.NewMurmur2Partitioner("keys")},
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func answer(partitioner sarama.Partitioner, message *sarama.ProducerMessage, count int32) string {
	among := func(count int32) int32 { return must(partitioner.Partition(message, count)) }
	// Among this many partitions, three random picks do not all coincide.
	if first := among(math.MaxInt32); among(math.MaxInt32) != first || among(math.MaxInt32) != first {
		return "-"
	}
	return strconv.Itoa(int(among(count)))
}

func main() {
	var out strings.Builder
	for _, each := range partitioners {
		fmt.Fprint(&out, " ", each.preset)
	}
	fmt.Fprintln(&out)

	in := bufio.NewReader(os.Stdin)
	for {
		var count int32
		var key string
		if _, err := fmt.Fscanln(in, &count, &key); err == io.EOF {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		var message sarama.ProducerMessage
		if digits, hasKey := strings.CutPrefix(key, "0x"); hasKey {
			message.Key = sarama.ByteEncoder(must(hex.DecodeString(digits)))
		}
		for _, each := range partitioners {
			fmt.Fprint(&out, " ", answer(each.partitioner, &message, count))
		}
		fmt.Fprintln(&out)
	}
	must(fmt.Print(out.String()))
}
