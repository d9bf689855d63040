#pragma once

#include "producer/record.h"

// docs/file-format.md defines the encoding of a call's labels and links.
namespace framescope::sinks {

size_t mostBytesOf(const producer::Trailer& trailer);

// The bits that say what is to be written of it. Without any, it is left out.
unsigned partsOf(const producer::Trailer& trailer, bool wantsLinks);

char* putTrailer(char* out, const producer::Trailer& trailer, unsigned parts);

}  // namespace framescope::sinks
