#include "http/secrets.h"

#include <errno.h>
#include <fnmatch.h>
#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static int read_secret(char text[PEM_SIZE], const char *option, const char *path,
                       struct error *error)
{
    int result = file_read(text, PEM_SIZE, "%s", path);

    if (result < 0)
        return error_set(error, -result, "--%s: cannot read %s: %s", option, path,
                         strerror(-result));
    return 0;
}

static gnutls_datum_t datum_of(char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

/* libmicrohttpd would only say that it failed. */
static int read_tls(struct secrets *secrets, const struct secret_paths *paths, struct error *error)
{
    gnutls_certificate_credentials_t trial;
    int result;

    if (!paths->certificate || !paths->key)
        return error_set(error, EINVAL, "--tls-cert and --tls-key go together; give both");
    if ((result = read_secret(secrets->certificate, "tls-cert", paths->certificate, error)) < 0 ||
        (result = read_secret(secrets->key, "tls-key", paths->key, error)) < 0)
        return result;
    if (gnutls_certificate_allocate_credentials(&trial) < 0)
        memory_exhausted();

    gnutls_datum_t certificate = datum_of(secrets->certificate), key = datum_of(secrets->key);

    result = gnutls_certificate_set_x509_key_mem(trial, &certificate, &key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(trial);
    if (result < 0)
        return error_set(error, EINVAL,
                         "--tls-cert %s and --tls-key %s must be a PEM certificate and its "
                         "unencrypted key: %s",
                         paths->certificate, paths->key, gnutls_strerror(result));
    return 0;
}

static void digest_login(uint8_t digest[LOGIN_DIGEST_SIZE], const char *name, const char *password)
{
    if (gnutls_hmac_fast(GNUTLS_MAC_SHA256, name, strlen(name), password, strlen(password),
                         digest) < 0)
        memory_exhausted();
}

static char *trim(char *text)
{
    char *end = strchr(text, '\0');

    while (end > text && strchr(" \t", end[-1]))
        *--end = '\0';
    return text + strspn(text, " \t");
}

/* Taken as a password, a line from htpasswd would lock out everyone but those who have read it. */
static bool is_hashed(const char *password)
{
    static const char *const forms[] = {"$2[aby]$*", "$[156y]$*$*", "$apr1$*", "{SHA}*"};

    for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
        if (fnmatch(forms[i], password, 0) == 0)
            return true;
    return false;
}

/* No message quotes the line, which may be a password. */
static int add_login(struct secrets *secrets, char *line, struct error *error)
{
    const char *name = trim(strsep(&line, ":")), *password = line ? trim(line) : "";

    if (!*name || !*password)
        return error_set(error, EINVAL, "write NAME:PASSWORD");
    if (is_hashed(password))
        return error_set(error, EINVAL, "this is a hash; write the password itself");
    if (secrets->login_count == LOGIN_LIMIT)
        return error_set(error, E2BIG, "more than %d logins", LOGIN_LIMIT);
    digest_login(secrets->logins[secrets->login_count++], name, password);
    return 0;
}

static int parse_logins(struct secrets *secrets, char *text, const char *path, struct error *error)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    for (unsigned number = 1; text; number++) {
        bool crlf = strncmp(text + strcspn(text, "\r\n"), "\r\n", 2) == 0;
        char *line = trim(strsep(&text, "\r\n"));
        int result = *line && *line != '#' ? add_login(secrets, line, error) : 0;

        if (crlf)
            text++;
        if (result < 0) {
            error_prefix(error, "--basic-auth-file: %s:%u", path, number);
            return result;
        }
    }
    if (secrets->login_count == 0)
        return error_set(error, EINVAL, "--basic-auth-file: %s has no NAME:PASSWORD line", path);
    return 0;
}

static int read_logins(struct secrets *secrets, const char *path, struct error *error)
{
    char text[PEM_SIZE];
    int result = read_secret(text, "basic-auth-file", path, error)
                     ?: parse_logins(secrets, text, path, error);

    explicit_bzero(text, sizeof(text));
    return result;
}

int secrets_read(struct secrets *secrets, const struct secret_paths *paths, struct error *error)
{
    int result = 0;

    secrets->certificate[0] = secrets->key[0] = '\0';
    secrets->login_count = 0;
    if (paths->certificate || paths->key)
        result = read_tls(secrets, paths, error);
    if (result == 0 && paths->logins)
        result = read_logins(secrets, paths->logins, error);
    return result;
}

void secrets_wipe(struct secrets *secrets)
{
    explicit_bzero(secrets->key, strnlen(secrets->key, sizeof(secrets->key)));
    explicit_bzero(secrets->logins, sizeof(secrets->logins));
}

bool secrets_admit(const struct secrets *secrets, const char *name, const char *password)
{
    uint8_t digest[LOGIN_DIGEST_SIZE];
    bool known = false;

    digest_login(digest, name, password);
    for (uint32_t i = 0; i < secrets->login_count; i++)
        known |= gnutls_memcmp(digest, secrets->logins[i], sizeof(digest)) == 0;
    return known;
}
