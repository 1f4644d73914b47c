/* For each id on its input, publishes a tick, and prints the next three that it gets. */
#include <inttypes.h>
#include <penstock.h>
#include <stdio.h>
#include <stdlib.h>

struct __attribute__((packed)) tick {
  uint8_t flag;
  const char* symbol;
  uint64_t id;
};
static const penstock_field tick_fields[] = {
    PENSTOCK_FIELD(struct tick, symbol, PENSTOCK_STRING),
    PENSTOCK_FIELD(struct tick, id, PENSTOCK_UINT(64)),
};
static const penstock_type tick_type = PENSTOCK_STRUCT("test::Tick", struct tick, tick_fields);

static void check(penstock_status status) {
  if (status == PENSTOCK_OK) return;
  printf("status %d: %s\n", status, penstock_error());
  exit(1);
}

int main(void) {
  const penstock_subscription all = {.struct_size = sizeof all, .channel = "ticks"};
  penstock_subscriber* subscriber;
  penstock_publisher* publisher;
  setvbuf(stdout, NULL, _IOLBF, 0);
  check(penstock_subscribe(NULL, &all, &tick_type, &subscriber));
  check(penstock_publisher_open(NULL, "ticks", &tick_type, &publisher));
  puts("ready");
  for (uint64_t id; scanf("%" SCNu64, &id) == 1;) {
    check(penstock_publish(publisher, &(struct tick){.symbol = "C", .id = id}));
    for (int i = 0; i < 3; ++i) {
      const penstock_delivery* next;
      check(penstock_poll(subscriber, -1, &next));
      const struct tick* tick = next->event;
      printf("%" PRIu64 " %s\n", tick->id, tick->symbol);
    }
  }
  penstock_publisher_close(publisher);
  penstock_subscriber_close(subscriber);
}
