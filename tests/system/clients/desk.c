/* Joins a native stream of ITCH, and prints each event's timestamp, and each notice. */
#include <inttypes.h>
#include <penstock.h>
#include <stdio.h>

struct stamp {
  int64_t timestamp;
};
static const penstock_field stamp_fields[] = {
    PENSTOCK_FIELD(struct stamp, timestamp, PENSTOCK_TIME(1)),
};
static const penstock_type stamp_type = PENSTOCK_STRUCT("itch50", struct stamp, stamp_fields);

int main(int count, char** words) {
  penstock_subscriber* subscriber;
  const penstock_delivery* next;
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (count == 3 && penstock_join(words[1], words[2], &stamp_type, &subscriber) == PENSTOCK_OK) {
    puts("ready");
    while (penstock_poll(subscriber, -1, &next) == PENSTOCK_OK) {
      if (next->kind == PENSTOCK_EVENT) {
        printf("%" PRId64 "\n", ((const struct stamp*)next->event)->timestamp);
      } else {
        printf("notice %d: %s\n", next->kind, next->message);
      }
    }
  }
  puts(penstock_error());
  return 1;
}
