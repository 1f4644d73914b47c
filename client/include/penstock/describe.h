/* How a program tells libpenstock the layout of one of its structs. C99 or later.
 *
 * `penctl schema gen` writes these tables from IDL. For a struct that exists already:
 *
 *   static const penstock_field quote_fields[] = {
 *       PENSTOCK_FIELD(struct quote, symbol, PENSTOCK_TEXT(8)),
 *       PENSTOCK_FIELD(struct quote, price, PENSTOCK_DECIMAL(4)),
 *       PENSTOCK_FIELD(struct quote, size, PENSTOCK_UINT(32)),
 *   };
 *   static const penstock_type quote_type =
 *       PENSTOCK_STRUCT("md::Quote", struct quote, quote_fields);
 *
 * Members of a table that do not apply are zero. The library keeps no pointer into a table. */
#ifndef PENSTOCK_DESCRIBE_H
#define PENSTOCK_DESCRIBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): these are C's. */

/* Later versions may add members to the tables. A library reads all versions up to its own. */
#define PENSTOCK_TABLES_VERSION 1

typedef enum penstock_kind {
  PENSTOCK_KIND_BOOLEAN = 1,
  PENSTOCK_KIND_SIGNED = 2,
  PENSTOCK_KIND_UNSIGNED = 3,
  PENSTOCK_KIND_FLOAT = 4,
  PENSTOCK_KIND_ENUM = 5,     /* a signed integer */
  PENSTOCK_KIND_TEXT = 6,     /* characters in place, padded with spaces or NULs */
  PENSTOCK_KIND_STRING = 7,   /* a `const char*`; null is empty */
  PENSTOCK_KIND_ARRAY = 8,    /* elements in place */
  PENSTOCK_KIND_SEQUENCE = 9, /* a `penstock_sequence`, or a pointer if its field has a length */
  PENSTOCK_KIND_STRUCT = 10
} penstock_kind;

/* The layout of a sequence. Its pointer may have any type. */
typedef struct penstock_sequence {
  const void* data;
  uint32_t length;
} penstock_sequence;

typedef struct penstock_enumerator {
  const char* name;
  int64_t value;
} penstock_enumerator;

typedef struct penstock_type penstock_type;

#define PENSTOCK_OPTIONAL 1u       /* absent while the byte at `presence_offset` is 0 */
#define PENSTOCK_DEFAULT_BRANCH 2u /* there for all values but the labels */

/* Offsets count from the start of the struct. */
typedef struct penstock_field {
  const char* name;
  const penstock_type* type;
  size_t offset;
  size_t size; /* if it is not 0, the type must have this size */
  uint32_t flags;
  size_t presence_offset;
  /* An integer elsewhere in the struct that counts this sequence's elements. */
  size_t length_offset;
  size_t length_size;
  /* C gives no offset for a bit-field, so the library assigns to it and sees which bits change. */
  void (*set_bits)(void* object, int64_t value);
  /* A member of a union is there only while this earlier field holds one of the labels. */
  const char* discriminator;
  const int64_t* labels;
  size_t label_count;
} penstock_field;

struct penstock_type {
  uint32_t version; /* PENSTOCK_TABLES_VERSION */
  uint32_t kind;    /* a `penstock_kind` */
  size_t size;      /* not needed for a string, an array or a sequence */
  const char* name; /* of an enum or a struct, with its modules, as in "md::Quote" */

  uint32_t decimals; /* implied decimal places */
  int64_t tick_ns;   /* what 1 stands for in a time */
  const char* zone;  /* if set, the time counts from the Unix epoch */

  const penstock_type* element;
  size_t count; /* an array's; or the bound of a string or sequence, and 0 for none */

  const penstock_enumerator* enumerators;
  size_t enumerator_count;

  const penstock_field* fields; /* inherited ones too */
  size_t field_count;
  const penstock_type* base; /* only its name and its own base are read */
};

/* Parts of a field's initializer. */
#define PENSTOCK_AT(Struct, member) \
  .offset = offsetof(Struct, member), .size = sizeof(((Struct*)0)->member)
#define PENSTOCK_PRESENCE_AT(Struct, member) \
  .flags = PENSTOCK_OPTIONAL, .presence_offset = offsetof(Struct, member)
#define PENSTOCK_LENGTH_AT(Struct, member) \
  .length_offset = offsetof(Struct, member), .length_size = sizeof(((Struct*)0)->member)

#ifndef __cplusplus

/* Defines a constant in a header. */
#if defined(__GNUC__)
#define PENSTOCK_CONSTANT __attribute__((unused)) static const
#else
#define PENSTOCK_CONSTANT static const
#endif

#define PENSTOCK_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Pointers to types, for tables at file scope. */
#define PENSTOCK_TYPE(...) (&(const penstock_type){.version = PENSTOCK_TABLES_VERSION, __VA_ARGS__})
#define PENSTOCK_BOOL PENSTOCK_TYPE(.kind = PENSTOCK_KIND_BOOLEAN, .size = sizeof(bool))
#define PENSTOCK_INT(bits) PENSTOCK_TYPE(.kind = PENSTOCK_KIND_SIGNED, .size = (bits) / 8)
#define PENSTOCK_UINT(bits) PENSTOCK_TYPE(.kind = PENSTOCK_KIND_UNSIGNED, .size = (bits) / 8)
#define PENSTOCK_FLOAT(bits) PENSTOCK_TYPE(.kind = PENSTOCK_KIND_FLOAT, .size = (bits) / 8)
#define PENSTOCK_TEXT(length) PENSTOCK_TYPE(.kind = PENSTOCK_KIND_TEXT, .size = (length))
#define PENSTOCK_STRING PENSTOCK_TYPE(.kind = PENSTOCK_KIND_STRING)
/* These two are an `int64_t`. */
#define PENSTOCK_DECIMAL(places) \
  PENSTOCK_TYPE(.kind = PENSTOCK_KIND_SIGNED, .size = 8, .decimals = (places))
#define PENSTOCK_TIME(nanoseconds) \
  PENSTOCK_TYPE(.kind = PENSTOCK_KIND_SIGNED, .size = 8, .tick_ns = (nanoseconds))
#define PENSTOCK_ARRAY(of, length) \
  PENSTOCK_TYPE(.kind = PENSTOCK_KIND_ARRAY, .element = (of), .count = (length))
#define PENSTOCK_SEQUENCE(of) PENSTOCK_TYPE(.kind = PENSTOCK_KIND_SEQUENCE, .element = (of))
#define PENSTOCK_ENUM(title, Enum, table)                                          \
  PENSTOCK_TYPE(.kind = PENSTOCK_KIND_ENUM, .size = sizeof(Enum), .name = (title), \
                .enumerators = (table), .enumerator_count = PENSTOCK_COUNT(table))

/* After the type may come more of the field's initializer, such as PENSTOCK_LENGTH_AT. */
#define PENSTOCK_FIELD(Struct, member, ...) \
  { .name = #member, PENSTOCK_AT(Struct, member), .type = __VA_ARGS__ }

/* Defines a function for `set_bits`. */
#define PENSTOCK_BIT_SETTER(function, Struct, member)                          \
  static inline void function(void* penstock_object, int64_t penstock_value) { \
    ((Struct*)penstock_object)->member = penstock_value;                       \
  }

/* After the table may come more of the type's initializer, such as `.base = &quote_type`. */
#define PENSTOCK_STRUCT(title, Struct, ...) PENSTOCK_STRUCT_(title, Struct, __VA_ARGS__, )
#define PENSTOCK_STRUCT_(title, Struct, table, ...)                                           \
  {                                                                                           \
    .version = PENSTOCK_TABLES_VERSION, .kind = PENSTOCK_KIND_STRUCT, .size = sizeof(Struct), \
    .name = (title), .fields = (table), .field_count = PENSTOCK_COUNT(table), __VA_ARGS__     \
  }

#endif

/* NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses) */

#ifdef __cplusplus
}
#endif

#endif
