#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "sinks/sink.h"

namespace framescope::sinks {

// Writes by how much a series' tallies have grown, so that a reader can add up those of a window.
class TallyEncoder {
 public:
  explicit TallyEncoder(const producer::Series& series) : series_(series) {}

  // `recorded` is how many records the series has delivered in all.
  void appendGrowth(std::string& bytes, uint64_t recorded, bool isThorough, bool isLast) {
    const auto report = [&](size_t number, uint64_t total) {
      const uint64_t growth = total - std::exchange(reported_.at(number), total);
      if (growth > 0) appendVarints(bytes, {series_.id, number, growth});
    };
    report(kDropped, series_.dropped.get());
    report(kThinned, series_.thinned.get());
    report(kGivenUp, series_.givenUp.get());
    for (size_t kind = 0; kind < producer::kMisuseKinds; ++kind)
      report(kFirstMisuse + kind, series_.misuses.at(kind).get());
    if (isThorough || isLast) {
      report(kSampledOwnNs, series_.sampledOwnNs.get());
      report(kSampledOtherNs, series_.sampledOtherNs.get());
      report(kStartupNs, series_.startupNs.get());
    }
    const uint64_t ended =
        recorded + reported_[kDropped] + reported_[kThinned] + reported_[kGivenUp] + series_.discarded.get();
    if (isLast) report(kUnfinished, std::max(series_.begun.get(), ended) - ended);
  }

 private:
  const producer::Series& series_;
  std::array<uint64_t, kFirstMisuse + producer::kMisuseKinds> reported_{};
};

}  // namespace framescope::sinks
