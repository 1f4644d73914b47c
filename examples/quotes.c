/* Publishes a few quotes, and prints those that pass its own filter.
 *
 *   penctl schema add quote.idl
 *   penctl channel add quotes --schema md::Quote
 *   penctl schema gen quote.idl --lang c --out quote.h
 *   cc quotes.c $(pkg-config --cflags --libs penstock) -o quotes && ./quotes
 */
#include <inttypes.h>
#include <penstock.h>
#include <stdio.h>
#include <stdlib.h>

#include "quote.h"

static penstock_status checked(penstock_status status) {
  if (status >= 0) return status;
  fprintf(stderr, "error: %s\n", penstock_error());
  exit(1);
}

int main(void) {
  const penstock_subscription apple = {
      .struct_size = sizeof apple, .channel = "quotes", .filter = "symbol == 'AAPL'"};
  penstock_subscriber* subscriber;
  checked(penstock_subscribe(NULL, &apple, &md_Quote_type, &subscriber));

  const md_Quote quotes[] = {
      {.symbol = "AAPL", .side = md_Side_BUY, .price = 1502500, .size = 300},
      {.symbol = "MSFT", .side = md_Side_SELL, .price = 4101000, .size = 50},
      {.symbol = "AAPL", .side = md_Side_SELL, .price = 1502600, .size = 200},
  };
  penstock_publisher* publisher;
  checked(penstock_publisher_open(NULL, "quotes", &md_Quote_type, &publisher));
  for (size_t i = 0; i < PENSTOCK_COUNT(quotes); ++i) {
    checked(penstock_publish(publisher, &quotes[i]));
  }
  checked(penstock_flush(publisher));
  penstock_publisher_close(publisher);

  const penstock_delivery* next;
  for (int left = 2; left > 0 && checked(penstock_poll(subscriber, -1, &next)) == PENSTOCK_OK;) {
    if (next->kind != PENSTOCK_EVENT) {
      fprintf(stderr, "%s\n", next->message);
      continue;
    }
    const md_Quote* quote = next->event;
    printf("%s %" PRIu32 " at %.2f\n", quote->symbol, quote->size, quote->price / 1e4);
    --left;
  }
  penstock_subscriber_close(subscriber);
}
