#include "stacks/code_names.h"

#include <algorithm>

namespace framescope::stacks {

namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kDecimalDigits = "0123456789";

bool isAlphanumeric(char letter) {
  return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

// Whether the text has only letters of any alphabet, digits and these signs.
bool isMadeOf(std::string_view text, std::string_view signs) {
  return std::ranges::all_of(text, [&](char letter) {
    return isAlphanumeric(letter) || static_cast<unsigned char>(letter) >= 0x80 || signs.find(letter) != kNowhere;
  });
}

std::string_view upTo(std::string_view text, std::string_view signs) {
  return text.substr(0, text.find_first_of(signs));
}

// Where the host begins in `scheme://host`, or 0.
size_t hostStart(std::string_view text) {
  const std::string_view scheme = upTo(text, ": /");
  return !scheme.empty() && text.substr(scheme.size()).starts_with("://") && isMadeOf(scheme, "+-.") ? scheme.size() + 3
                                                                                                     : 0;
}

bool isUrl(std::string_view text) {
  return hostStart(text) != 0 || text.starts_with("data:") || text.starts_with("node:");
}

std::string urlWithoutSecrets(std::string_view url) {
  const std::string scheme(url.substr(0, hostStart(url)));
  url.remove_prefix(scheme.size());
  if (const size_t at = upTo(url, "/?#").rfind('@'); at != kNowhere) url.remove_prefix(at + 1);
  // A colon without a port after it may start a password that has a slash in it.
  const std::string_view host = upTo(url, "/?#");
  const size_t last = host.find_last_not_of(kDecimalDigits);
  const bool isHost = host.find(':') == kNowhere || host[last] == ']' || (host[last] == ':' && last + 1 < host.size());
  return isHost ? scheme + std::string(upTo(url, scheme == "file://" ? "?#" : "?#;")) : scheme;
}

// Takes `:12:3` off the end.
std::string_view takePosition(std::string_view& text) {
  const std::string_view whole = text;
  for (int numbers = 0; numbers < 2; ++numbers) {
    const size_t colon = text.find_last_not_of(kDecimalDigits);
    if (colon == kNowhere || colon + 1 == text.size() || text[colon] != ':') break;
    text = text.substr(0, colon);
  }
  return whole.substr(text.size());
}

// A function's name has spaces if it is a quoted key, and a path may have them too. So a URL is looked for first.
size_t spaceBeforeScript(std::string_view text, size_t firstSpace) {
  for (size_t at = firstSpace; at != kNowhere; at = text.find(' ', at + 1)) {
    if (isUrl(text.substr(at + 1))) return at;
  }
  const size_t beforePath = text.find(" /", firstSpace);
  return beforePath != kNowhere && isMadeOf(text.substr(firstSpace, beforePath - firstSpace), " $_.-") ? beforePath
                                                                                                       : firstSpace;
}

// WebAssembly has no script, and its names may be C++'s or Rust's, with all their signs.
bool isWasm(std::string_view text) {
  return (text.ends_with("-liftoff") || text.ends_with("-turbofan")) && text.find(" data:") == kNowhere &&
         text.find("://") == kNowhere;
}

}  // namespace

std::string scriptWithoutSource(std::string_view script) {
  if (script.starts_with("data:")) return "data:";
  if (script.starts_with("node:")) return isMadeOf(script, ":/_-.") ? std::string(script) : "";
  if (hostStart(script) != 0) return urlWithoutSecrets(script);
  const std::string_view path = upTo(script, "?");
  const bool isAbsolute = path.starts_with('/') && !path.starts_with("//");
  const bool mayHaveSpaces = isAbsolute || path.starts_with("./") || path.starts_with("../");
  const bool isPath = isMadeOf(path, mayHaveSpaces ? "/._-+@~$[]<> !#%&'(),:=^" : "/._-+@~$[]<>");
  return isPath || path == "[worker eval]" || path == "[worker eval]-wrapper" ? std::string(path) : "";
}

std::string nameWithoutSource(std::string_view name) {
  // Later versions of V8 put other signs after this word.
  if (name.starts_with("RegExp")) return "RegExp:";
  if (isWasm(name)) return std::string(name);
  const std::string_view kind = name.substr(0, name.find(':') + 1);
  std::string_view text = name.substr(kind.size());
  const std::string_view position = takePosition(text);
  const size_t afterTier = std::min(text.find_first_not_of("~^+*'"), text.size());
  const bool isAccessor = text.substr(afterTier).starts_with("get ") || text.substr(afterTier).starts_with("set ");
  size_t firstSpace = text.find(' ');
  // A method may itself be called `get`.
  if (const size_t second = text.find(' ', firstSpace + 1); isAccessor && second != kNowhere) {
    if (isMadeOf(text.substr(firstSpace + 1, second - firstSpace - 1), "$_#")) firstSpace = second;
  }
  const std::string_view function = text.substr(0, firstSpace);
  const bool isName = isMadeOf(kind, ":") && isMadeOf(function, " $_#.-:<>[]~^+*'");
  std::string kept = isName ? std::string(kind).append(function) : "JS:";
  if (firstSpace == kNowhere) return kept.append(position);
  const size_t space = spaceBeforeScript(text, firstSpace);
  if (isName && space != firstSpace && !function.empty()) kept += "…";
  return kept.append(" ").append(scriptWithoutSource(text.substr(space + 1))).append(position);
}

}  // namespace framescope::stacks
