#pragma once

#include <string>
#include <string_view>

// V8's names can hold source text and secrets: a RegExp is named by its pattern, and a script by its whole URL, which
// for `data:` is all its code. So a name leaves the process only as what is known to be a name or a place.
namespace framescope::stacks {

// A path or a URL, without credentials, query and fragment. Empty if it is neither, as for evaluated code.
std::string scriptWithoutSource(std::string_view script);

// For a name such as `JS:decode /app/main.js:12:3`. The result has the same form.
std::string nameWithoutSource(std::string_view name);

}  // namespace framescope::stacks
