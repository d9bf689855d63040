#include "sinks/series_encoder.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "sinks/trailer_encoder.h"

namespace framescope::sinks {

namespace {

using producer::Key;

template <typename Number>
char* putRaw(char* out, Number number) {
  std::memcpy(out, &number, sizeof number);
  return out + sizeof number;
}

bool fitsFloat(double number) {
  return std::abs(number) <= std::numeric_limits<float>::max() && static_cast<float>(number) == number;
}

KeyEncoding encodingOf(Key given) {
  // Below this, a reader that adds up differences in doubles stays exact.
  constexpr int64_t kSmall = int64_t{1} << 51U;
  const auto key = static_cast<int64_t>(given.bits);
  switch (given.type) {
    case Key::Type::kSigned: return key > -kSmall && key < kSmall ? kSmallInteger : kInt64;
    case Key::Type::kUnsigned: return kUint64;
    case Key::Type::kDouble: return fitsFloat(std::bit_cast<double>(given.bits)) ? kFloat : kDouble;
    case Key::Type::kNone: break;
  }
  return kCallIndex;
}

char* putField(char* out, uint64_t bits) {
  if (std::isnan(std::bit_cast<double>(bits))) return putVarint(out, kFieldUnset);
  const Key number = Key{.type = Key::Type::kDouble, .bits = bits}.normalized();
  if (encodingOf(number) == kSmallInteger) return putVarint(out, kFieldWhole + zigzag(number.bits));
  return putRaw(putVarint(out, kFieldDouble), bits);
}

// A byte has a bit for each cause after the first. `cpu` is the rest of the call.
char* putCauses(char* out, const producer::Causes& causes) {
  char* const present = out++;
  unsigned bits = 0;
  for (size_t cause = 1; cause < producer::kCauses; ++cause) {
    if (causes[cause] == 0) continue;
    bits |= 1U << (cause - 1);
    out = putVarint(out, causes[cause]);
  }
  *present = static_cast<char>(bits);
  return out;
}

}  // namespace

SeriesEncoder::SeriesEncoder(const producer::Series& series) : series_(series) {
  for (size_t index = 0; index < series.events.size(); ++index) {
    if (series.events[index].source != counters::Source::kNone) counted_.push_back({.index = index, .lastOrigin = 0});
  }
}

void SeriesEncoder::add(const PlacedRecord& placed, bool keepsLinks) {
  const producer::Trailer* trailer = placed.trailer;
  const unsigned trailerParts = trailer != nullptr ? partsOf(*trailer, keepsLinks) : 0;
  const size_t needed = parcel_.size + ((series_.recordWords + producer::kCauseWords + 1) * kMaxVarintBytes) +
                        (trailerParts != 0 ? mostBytesOf(*trailer) : 0);
  if (buffer_.size() < needed) [[unlikely]]
    buffer_.resize(2 * needed);
  if (parcel_.count++ == 0) parcel_.firstStartNs = parcel_.startNs = placed.startNs;
  parcel_.times.include({.firstNs = placed.startNs, .lastNs = placed.startNs + placed.elapsedNs});

  // Everything is read before the first byte is written, since the compiler assumes that a char* may alias anything.
  const producer::Record& record = placed.record;
  const Key key = record.id().normalized();
  const KeyEncoding encoding = encodingOf(key);
  const uint64_t jump = record.call - std::exchange(parcel_.nextCall, record.call + 1);
  const uint16_t parent = record.parent;
  const bool parentChanges = std::exchange(parcel_.parent, parent) != parent;
  const uint64_t sinceLast = placed.startNs - std::exchange(parcel_.startNs, placed.startNs);
  const uint64_t keyStep = encoding == kSmallInteger ? key.bits - std::exchange(parcel_.key, key.bits) : 0;
  const uint64_t elapsedNs = placed.elapsedNs;
  const producer::Causes* causes = placed.causes;
  const bool hasValues = series_.recordWords > producer::kRecordWords;
  char* const base = buffer_.data();
  char* out = base + parcel_.size;

  *out++ = static_cast<char>(encoding | (jump != 0 ? kCallJumps : 0U) | (parentChanges ? kParentChanges : 0U) |
                             (causes != nullptr ? kHasCauses : 0U) | (record.hasFailed ? kHasFailed : 0U) |
                             (trailerParts != 0 ? kHasTrailer : 0U));
  if (jump != 0) out = putVarint(out, zigzag(jump));
  if (parentChanges) out = putVarint(out, parent);
  out = putVarint(putVarint(out, zigzag(sinceLast)), elapsedNs);
  if (encoding == kSmallInteger) {
    out = putVarint(out, zigzag(keyStep));
  } else if (encoding == kFloat) {
    out = putRaw(out, static_cast<float>(std::bit_cast<double>(key.bits)));
  } else if (encoding != kCallIndex) {
    out = putRaw(out, key.bits);
  }
  if (hasValues) out = putValues(out, record.values());
  if (causes != nullptr) out = putCauses(out, *causes);
  if (trailerParts != 0) out = putTrailer(out, *trailer, trailerParts);
  parcel_.size = static_cast<size_t>(out - base);
}

char* SeriesEncoder::putValues(char* out, const uint64_t* values) {
  for (const CountedEvent& event : counted_) out = putVarint(out, values[event.index]);
  if (series_.keepsOrigins) {
    for (CountedEvent& event : counted_) {
      const uint64_t origin = values[series_.eventCount + event.index];
      out = putVarint(out, zigzag(origin - std::exchange(event.lastOrigin, origin)));
    }
  }
  for (size_t field = 0; field < series_.fieldCount; ++field)
    out = putField(out, values[series_.fieldsOffset() + field]);
  return out;
}

void SeriesEncoder::flush(Batch& batch) {
  if (parcel_.count == 0) {
    std::string().swap(buffer_);  // a series that has gone quiet gives its memory back
    return;
  }
  appendVarints(batch.parcels, {series_.id, parcel_.count, zigzag(parcel_.firstStartNs - batch.timeNs), parcel_.size});
  batch.parcels.append(buffer_, 0, parcel_.size);
  batch.times.include(parcel_.times);
  batch.records += parcel_.count;
  parcel_ = Parcel();
  for (CountedEvent& event : counted_) event.lastOrigin = 0;
}

}  // namespace framescope::sinks
