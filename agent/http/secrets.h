/* The endpoint's certificate, key and passwords. */
#pragma once

#include <stdint.h>

#include "base/error.h"

constexpr int PEM_SIZE = 65536;
constexpr int LOGIN_LIMIT = 64;
constexpr int LOGIN_DIGEST_SIZE = 32;

/* Each may be NULL. */
struct secret_paths {
    const char *certificate, *key, *logins;
};

struct secrets {
    char certificate[PEM_SIZE], key[PEM_SIZE]; /* empty without TLS */
    uint8_t logins[LOGIN_LIMIT][LOGIN_DIGEST_SIZE];
    uint32_t login_count; /* 0 lets everyone in */
};

int secrets_read(struct secrets *secrets, const struct secret_paths *paths, struct error *error);
void secrets_wipe(struct secrets *secrets);

/* Takes the same time however much of a password is right. */
bool secrets_admit(const struct secrets *secrets, const char *name, const char *password);
