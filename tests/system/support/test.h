/* All that a file of system tests needs. */
#pragma once

#include <math.h>
#include <signal.h>
#include <string.h>

#include "base/cleanup.h"

#include "agent.h"
#include "check.h"
#include "command.h"
#include "guest.h"
#include "json.h"
#include "load.h"
#include "machine.h"
#include "metrics.h"
#include "promises.h"
#include "sandbox.h"
#include "suite.h"
#include "top.h"
#include "worker.h"
