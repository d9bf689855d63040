#include "capture/scope.h"

#include <utility>

namespace framescope::capture {

const Scope* ScopeRegistry::declare(Declaration declaration) {
  const std::string fullName = declaration.domain + ":" + declaration.name;
  const std::scoped_lock lock(mutex_);
  if (const auto known = byFullName_.find(fullName); known != byFullName_.end()) return known->second;
  if (scopes_.size() == kMaxScopes) return nullptr;
  Scope& scope = scopes_.emplace_back();
  scope.id = static_cast<uint16_t>(scopes_.size());
  scope.label = nvtx::registerLabel(declaration.domain, declaration.name, declaration.style);
  scope.declaration = std::move(declaration);
  byFullName_[fullName] = &scope;
  return &scope;
}

}  // namespace framescope::capture
