#pragma once

#include "base/result.h"
#include "plant/capture.h"
#include "plant/plant.h"
#include "plant/report.h"

namespace penstock::plant {

/// What a data plane does for its control process. Changes come from one thread at a time.
class Service {
 public:
  virtual ~Service() = default;

  /// Returns once the change is in force on every worker. A refused one changes nothing.
  virtual Result<> apply(const Change& change) = 0;

  /// Makes the change that leads to `plant`. What is already right goes on undisturbed. If it
  /// is refused, channels that were to go or change may be gone.
  virtual Result<> reconcile(const Plant& plant) = 0;

  /// For any thread, also while a change is being made.
  virtual Report inspect(const Inquiry& inquiry) = 0;
  Report report() { return inspect({}); }

  /// Likewise. Returns the next part of the capture's file.
  virtual Result<std::string> capture(const CaptureOrder& order) = 0;
};

}  // namespace penstock::plant
