/* A struct described by hand in C, for description_test.cpp. */

#include <penstock/describe.h>

enum side { BUY, SELL };

struct quote {
  const char* symbol;
  char venue[4];
  enum side side;
  int64_t price;
};

struct book {
  const char* symbol;
  char venue[4];
  enum side side;
  int64_t price;
  int64_t at;
  int16_t grid[2][3];
  uint16_t count;
  uint32_t level : 3;
  int32_t change : 20;
  bool open : 1;
  const double* weights;
  penstock_sequence tags;
  float spread;
  bool has_spread;
};

static const penstock_enumerator sides[] = {{"BUY", BUY}, {"SELL", SELL}};

#define QUOTE_FIELDS(Struct)                                                 \
  PENSTOCK_FIELD(Struct, symbol, PENSTOCK_STRING),                           \
      PENSTOCK_FIELD(Struct, venue, PENSTOCK_TEXT(4)),                       \
      PENSTOCK_FIELD(Struct, side, PENSTOCK_ENUM("Side", enum side, sides)), \
      PENSTOCK_FIELD(Struct, price, PENSTOCK_DECIMAL(4))

static const penstock_field quote_fields[] = {QUOTE_FIELDS(struct quote)};
static const penstock_type quote_type = PENSTOCK_STRUCT("Quote", struct quote, quote_fields);

PENSTOCK_BIT_SETTER(set_level, struct book, level)
PENSTOCK_BIT_SETTER(set_change, struct book, change)
PENSTOCK_BIT_SETTER(set_open, struct book, open)

static const penstock_field book_fields[] = {
    QUOTE_FIELDS(struct book),
    PENSTOCK_FIELD(struct book, at, PENSTOCK_TIME(1000)),
    PENSTOCK_FIELD(struct book, grid, PENSTOCK_ARRAY(PENSTOCK_ARRAY(PENSTOCK_INT(16), 3), 2)),
    PENSTOCK_FIELD(struct book, count, PENSTOCK_UINT(16)),
    {.name = "level", .type = PENSTOCK_UINT(32), .set_bits = set_level},
    {.name = "change", .type = PENSTOCK_INT(32), .set_bits = set_change},
    {.name = "open", .type = PENSTOCK_BOOL, .set_bits = set_open},
    PENSTOCK_FIELD(struct book, weights, PENSTOCK_SEQUENCE(PENSTOCK_FLOAT(64)),
                   PENSTOCK_LENGTH_AT(struct book, count)),
    PENSTOCK_FIELD(struct book, tags, PENSTOCK_SEQUENCE(PENSTOCK_STRING)),
    PENSTOCK_FIELD(struct book, spread, PENSTOCK_FLOAT(32),
                   PENSTOCK_PRESENCE_AT(struct book, has_spread)),
};

const penstock_type book_in_c =
    PENSTOCK_STRUCT("Book", struct book, book_fields, .base = &quote_type);
