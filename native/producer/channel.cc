#include "producer/channel.h"

#include <cstring>
#include <stdexcept>
#include <utility>

namespace framescope::producer {

Series& Channel::add(std::unique_ptr<Series> series) {
  const std::scoped_lock lock(mutex_);
  if (series_.size() == UINT16_MAX) throw std::length_error("it has too many scopes and devices");
  series->index = static_cast<uint16_t>(series_.size());
  return *series_.emplace_back(std::move(series));
}

void Channel::put(Series& series, Record record, const void* values) {
  record.series = series.index;
  record.call = series.begun.get();
  series.begun.add();
  void* words = ring_.reserve(series.recordWords);  // NOLINT(misc-const-correctness): written below
  if (words == nullptr) {
    series.dropped.add();
    return;
  }
  auto* placed = new (words) Record(record);
  if (values != nullptr) std::memcpy(placed->values(), values, series.fieldCount * sizeof(double));
  ring_.commit(series.recordWords);
}

std::vector<Series*> Channel::seriesFrom(size_t firstIndex) {
  const std::scoped_lock lock(mutex_);
  std::vector<Series*> later;
  for (size_t index = firstIndex; index < series_.size(); ++index) later.push_back(series_[index].get());
  return later;
}

}  // namespace framescope::producer
