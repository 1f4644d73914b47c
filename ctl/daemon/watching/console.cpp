#include "ctl/daemon/watching/console.h"

#include <algorithm>
#include <array>

namespace penstock::ctl {
namespace {

struct ConsoleFile {
  std::string_view name;
  const char* type;
  std::string_view text;
};

constexpr const char* kScript = "text/javascript; charset=utf-8";

// clang-format off
constexpr std::array kConsoleFiles{
    ConsoleFile{"", "text/html; charset=utf-8",
#include "index.html.inc"
    },
    ConsoleFile{"console.css", "text/css; charset=utf-8",
#include "console.css.inc"
    },
    ConsoleFile{"icon.svg", "image/svg+xml",
#include "icon.svg.inc"
    },
    ConsoleFile{"api.js", kScript,
#include "api.js.inc"
    },
    ConsoleFile{"chart.js", kScript,
#include "chart.js.inc"
    },
    ConsoleFile{"cluster.js", kScript,
#include "cluster.js.inc"
    },
    ConsoleFile{"dom.js", kScript,
#include "dom.js.inc"
    },
    ConsoleFile{"editor.js", kScript,
#include "editor.js.inc"
    },
    ConsoleFile{"format.js", kScript,
#include "format.js.inc"
    },
    ConsoleFile{"graph.js", kScript,
#include "graph.js.inc"
    },
    ConsoleFile{"main.js", kScript,
#include "main.js.inc"
    },
    ConsoleFile{"overview.js", kScript,
#include "overview.js.inc"
    },
    ConsoleFile{"subscriptions.js", kScript,
#include "subscriptions.js.inc"
    },
};
// clang-format on

}  // namespace

Outcome<Response> get_console_file(const Backend& /*backend*/, const Request& request) {
  const auto* file = std::ranges::find(kConsoleFiles, request.path.back(), &ConsoleFile::name);
  if (file != kConsoleFiles.end()) return Response{std::string{file->text}, file->type};
  return refuse(Refusal::Kind::kNotFound,
                fmt::format("the console has no file '{}'", request.path.back()));
}

}  // namespace penstock::ctl
