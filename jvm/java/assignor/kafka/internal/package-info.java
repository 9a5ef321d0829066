/** What the broker's and the consumer's classes share. Any release may change all of it. */
package assignor.kafka.internal;
