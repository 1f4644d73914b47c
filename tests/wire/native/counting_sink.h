#pragma once

#include "wire/native/intake.h"

namespace penstock::wire::native {

struct CountingSink : Intake::Sink {
  Intake::Verdict verdict_on(FormatId /*format*/) override { return {.is_accepted = true}; }
  void submit(FormatId /*format*/, Bytes /*description*/) override {}
  std::size_t events(FormatId /*format*/, std::span<const Bytes> events) override {
    taken += events.size();
    return 0;
  }
  bool other_record(const Record& /*record*/) override { return false; }
  void fragment(Intake::Seat /*seat*/, Bytes /*bytes*/) override {}
  bool large_event(Intake::Seat /*seat*/, const EventLog::Entry& /*entry*/) override {
    return false;
  }
  void abandon_large_event(Intake::Seat /*seat*/) override {}

  std::size_t taken = 0;

 protected:
  ~CountingSink() = default;
};

}  // namespace penstock::wire::native
