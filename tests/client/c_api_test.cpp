#include <gmock/gmock.h>

#include <penstock.hpp>
#include <penstock/arrays.hpp>
#include <thread>

struct Count {
  std::int32_t count = 0;
};
PENSTOCK_DESCRIBE(Count, "Count", PENSTOCK_MEMBER(count));

namespace {

using testing::HasSubstr;

constexpr const penstock_type* kType = &penstock::type_of<Count>();
constexpr const char* kNowhere = "/nonexistent/ctl.sock";

// Braces take a number only for an enum with a fixed type, which can hold a later release's values.
static_assert(penstock_status{-1000} < PENSTOCK_FAILED);
static_assert(penstock_delivery_kind{1000} > PENSTOCK_GAP);

penstock_status open_at(const penstock_appliance& appliance) {
  penstock_publisher* publisher = nullptr;
  return penstock_publisher_open(&appliance, "counts", kType, &publisher);
}

TEST(CApi, AnApplianceThatIsDownIsUnavailable) {
  EXPECT_EQ(open_at({sizeof(penstock_appliance), kNowhere}), PENSTOCK_UNAVAILABLE);
  EXPECT_THAT(penstock_error(), HasSubstr(kNowhere));
  EXPECT_THROW(penstock::Publisher<Count>("counts", {kNowhere}), penstock::Unavailable);
  EXPECT_THROW(penstock::Subscriber<Count>({"counts"}, {kNowhere}), penstock::Unavailable);
}

TEST(CApi, AnOlderStructIsReadNoFurtherThanItsSize) {
  penstock_appliance older{offsetof(penstock_appliance, timeout_ms), kNowhere, nullptr, -1};
  EXPECT_EQ(open_at(older), PENSTOCK_UNAVAILABLE);
  older.struct_size = sizeof older;
  EXPECT_EQ(open_at(older), PENSTOCK_FAILED);
  EXPECT_THAT(penstock_error(), HasSubstr("timeout"));
  older.struct_size = 0;
  EXPECT_EQ(open_at(older), PENSTOCK_FAILED);
  EXPECT_THAT(penstock_error(), HasSubstr("struct_size"));
}

TEST(CApi, ANewerStructIsRefusedOnlyIfItUsesWhatIsNew) {
  struct {
    penstock_appliance known;
    std::uint64_t added;
  } newer{{sizeof newer, kNowhere}, 0};
  EXPECT_EQ(open_at(newer.known), PENSTOCK_UNAVAILABLE);
  newer.added = 1;
  EXPECT_EQ(open_at(newer.known), PENSTOCK_FAILED);
  EXPECT_THAT(penstock_error(), HasSubstr("lacks"));
}

TEST(CApi, AnUnknownFlagIsRefused) {
  const penstock_appliance where{sizeof where, kNowhere};
  const penstock_subscription what{.struct_size = sizeof what, .channel = "counts", .flags = 5};
  penstock_subscriber* subscriber = nullptr;
  EXPECT_EQ(penstock_subscribe(&where, &what, kType, &subscriber), PENSTOCK_FAILED);
  EXPECT_THAT(penstock_error(), HasSubstr("flags 0x4"));
}

template <typename Element>
constexpr bool kCanBePutAsCounts = requires(penstock::Producer<Count>& producer,
                                            const Element* all) {
  producer.try_put(all, 2, std::chrono::milliseconds{0});
};

TEST(CApi, AProducerTakesNoElementsOfADerivedType) {
  struct Larger : Count {
    std::int32_t more = 0;
  };
  EXPECT_TRUE(kCanBePutAsCounts<Count>);
  EXPECT_FALSE(kCanBePutAsCounts<Larger>);
}

TEST(CApi, NullPointersAreErrors) {
  const penstock_appliance where{sizeof where, kNowhere};
  penstock_publisher* publisher = nullptr;
  penstock_subscriber* subscriber = nullptr;
  const penstock_delivery* delivery = nullptr;
  EXPECT_EQ(penstock_publisher_open(&where, nullptr, kType, &publisher), PENSTOCK_FAILED);
  EXPECT_EQ(penstock_publisher_open(&where, "counts", nullptr, &publisher), PENSTOCK_FAILED);
  EXPECT_EQ(penstock_publisher_open(&where, "counts", kType, nullptr), PENSTOCK_FAILED);
  EXPECT_EQ(penstock_subscribe(&where, nullptr, kType, &subscriber), PENSTOCK_FAILED);
  EXPECT_EQ(penstock_join(nullptr, nullptr, kType, &subscriber), PENSTOCK_FAILED);
  EXPECT_EQ(penstock_publish(publisher, "event"), PENSTOCK_FAILED);
  EXPECT_EQ(penstock_flush(publisher), PENSTOCK_FAILED);
  EXPECT_EQ(penstock_poll(subscriber, 0, &delivery), PENSTOCK_FAILED);
  EXPECT_EQ(penstock_standing(subscriber), PENSTOCK_FAILED);
  EXPECT_EQ(penstock_descriptor(subscriber), -1);
  penstock_publisher_close(publisher);
  penstock_subscriber_close(subscriber);
}

TEST(CApi, EachThreadHasItsOwnError) {
  penstock_standing(nullptr);
  std::thread{[] { penstock_flush(nullptr); }}.join();
  EXPECT_THAT(penstock_error(), HasSubstr("subscriber"));
}

}  // namespace
