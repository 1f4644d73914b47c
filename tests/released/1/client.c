/* A program of the first release. It prints the journal's orders, and then one of its own. */
#include <penstock.h>
#include <stdio.h>
#include <stdlib.h>

struct order {
  const char* account;
  uint64_t n;
};

static const penstock_field order_fields[] = {
    PENSTOCK_FIELD(struct order, account, PENSTOCK_STRING),
    PENSTOCK_FIELD(struct order, n, PENSTOCK_UINT(64)),
};
static const penstock_type order_type = PENSTOCK_STRUCT("Order", struct order, order_fields);

static void check(penstock_status status) {
  if (status == PENSTOCK_OK) return;
  fprintf(stderr, "%s\n", penstock_error());
  exit(1);
}

int main(void) {
  const penstock_appliance appliance = {.struct_size = sizeof appliance, .timeout_ms = 30000};
  const penstock_subscription wanted = {
      .struct_size = sizeof wanted, .channel = "orders", .filter = "n > 0", .from = "start"};
  const struct order own = {"A", 6};
  penstock_publisher* publisher = NULL;
  penstock_subscriber* subscriber = NULL;
  check(penstock_publisher_open_durable(&appliance, "orders", &order_type, &publisher));
  check(penstock_subscribe(&appliance, &wanted, &order_type, &subscriber));
  for (uint64_t n = 0; n != own.n;) {
    const penstock_delivery* next = NULL;
    check(penstock_poll(subscriber, -1, &next));
    if (next->kind == PENSTOCK_EVENT) {
      n = ((const struct order*)next->event)->n;
      printf("%d%c", (int)n, n == own.n ? '\n' : ' ');
    } else if (next->kind == PENSTOCK_CAUGHT_UP) {
      printf("caught_up ");
      check(penstock_publish(publisher, &own));
      check(penstock_flush(publisher));
    } else if (next->kind == PENSTOCK_GAP) {
      printf("lost %d: %s\n", (int)next->lost, next->message);
    }
  }
  penstock_subscriber_close(subscriber);
  penstock_publisher_close(publisher);
  return 0;
}
