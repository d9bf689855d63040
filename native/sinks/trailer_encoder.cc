#include "sinks/trailer_encoder.h"

#include <algorithm>

#include "counters/usage.h"
#include "sinks/format.h"

namespace framescope::sinks {

namespace {

char* putText(char* out, std::string_view text) { return std::ranges::copy(text, putVarint(out, text.size())).out; }

char* putAllCauses(char* out, const producer::Causes& causes) {
  uint64_t bits = 0;
  for (size_t cause = 0; cause < producer::kCauses; ++cause) bits |= causes[cause] != 0 ? 1U << cause : 0;
  out = putVarint(out, bits);
  for (const uint64_t ns : causes.ns) {
    if (ns != 0) out = putVarint(out, ns);
  }
  return out;
}

char* putLink(char* out, const producer::Link& link, const producer::Trailer& trailer) {
  const unsigned parts = (link.tid != 0 ? kLinkThread : 0U) | (link.call.scope != 0 ? kLinkCall : 0U) |
                         (link.textBytes != 0 ? kLinkText : 0U) | (link.inner != 0 ? kLinkInner : 0U) |
                         (link.throttledNs != 0 ? kLinkThrottled : 0U) | (link.isFolded ? kLinkFolded : 0U) |
                         (link.awakeNs != 0 ? kLinkAwake : 0U);
  for (const uint64_t number :
       {static_cast<uint64_t>(link.kind), uint64_t{parts}, counters::growth(trailer.originNs, link.startNs),
        link.begunNs - link.startNs, link.readyNs - link.begunNs, link.endNs - link.readyNs})
    out = putVarint(out, number);
  out = putAllCauses(out, link.causes);
  if ((parts & kLinkThread) != 0) out = putVarint(out, static_cast<uint64_t>(link.tid));
  if ((parts & kLinkCall) != 0)
    out = putVarint(putVarint(putVarint(out, link.call.scope), static_cast<uint64_t>(link.call.tid)), link.call.index);
  if ((parts & kLinkText) != 0) out = putText(out, trailer.texts().substr(link.textAt, link.textBytes));
  if ((parts & kLinkInner) != 0) out = putVarint(out, link.inner);
  if ((parts & kLinkThrottled) != 0) out = putVarint(out, link.throttledNs);
  return (parts & kLinkAwake) != 0 ? putVarint(out, link.awakeNs) : out;
}

}  // namespace

// No word of a trailer needs more than two varints.
size_t mostBytesOf(const producer::Trailer& trailer) { return 2 * kMaxVarintBytes * trailer.words; }

unsigned partsOf(const producer::Trailer& trailer, bool wantsLinks) {
  const bool hasLinks = wantsLinks && trailer.linkCount > 0;
  return (trailer.chain != 0 ? kHasChain : 0U) | (trailer.labelBytes > 0 ? kHasLabels : 0U) |
         (hasLinks ? kHasLinks : 0U) | (hasLinks && trailer.isFolded ? kAreLinksFolded : 0U);
}

char* putTrailer(char* out, const producer::Trailer& trailer, unsigned parts) {
  out = putVarint(out, parts);
  if ((parts & kHasChain) != 0) out = putVarint(out, trailer.chain);
  if ((parts & kHasLabels) != 0) out = putText(out, trailer.labels());
  if ((parts & kHasLinks) == 0) return out;
  // The links' length comes first, so that a reader can skip them.
  char* const first = out + kMaxVarintBytes;
  char* last = first;
  for (const producer::Link& link : trailer.links()) last = putLink(last, link, trailer);
  return std::copy(first, last, putVarint(out, static_cast<uint64_t>(last - first)));
}

}  // namespace framescope::sinks
