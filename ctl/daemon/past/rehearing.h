#pragma once

#include "journal/reading/cursor.h"
#include "journal/state/picture.h"
#include "matcher/explain.h"

namespace penstock::ctl {

/// What a journal has at one position, and what a filter makes of it.
struct Rehearing {
  std::optional<journal::Loss> loss;  ///< if the event is not there
  journal::WallTime time;
  std::string session;
  std::string event;  ///< as JSON
  schemas::Role role = schemas::Role::kPlain;
  matcher::Verdict verdict;
};

/// A filter that looks back remembers from `remembers_from` on, as far as a replay's would.
Result<Rehearing> rehear(journal::Formats& formats, journal::Picture::Limits limits,
                         journal::Position position, const std::string& filter,
                         journal::Position remembers_from);

}  // namespace penstock::ctl
