// The fake NVML's sensors: those of a healthy RTX A4000, unless the rules set others.
#define SENSOR(function, name, usual)              \
  int function(intptr_t device, unsigned *value) { \
    current_device = device - 1;                   \
    STEER();                                       \
    *value = setting(name, usual);                 \
    return 0;                                      \
  }

SENSOR(nvmlDeviceGetPowerUsage, "milliwatts", 60000)
SENSOR(nvmlDeviceGetEnforcedPowerLimit, "milliwatts_limit", 140000)
SENSOR(nvmlDeviceGetPowerManagementDefaultLimit, "milliwatts_default", 140000)
SENSOR(nvmlDeviceGetMaxPcieLinkGeneration, "best_link_generation", 4)
SENSOR(nvmlDeviceGetMaxPcieLinkWidth, "best_link_lanes", 16)
SENSOR(nvmlDeviceGetCurrPcieLinkGeneration, "link_generation", 4)
SENSOR(nvmlDeviceGetCurrPcieLinkWidth, "link_lanes", 16)
SENSOR(nvmlDeviceGetUtilizationRates, "busy_percent", 0)

int nvmlDeviceGetHandleByUUID(const char *uuid, intptr_t *device) {
  STEER();
  *device = atoi(uuid + strlen("GPU-")) + 1;
  return strstr(uuid, "-5eed-4c0d-a11c-0123456789ab") ? 0 : 6;
}

int nvmlDeviceGetTemperature(intptr_t device, int sensor, unsigned *celsius) {
  STEER();
  *celsius = setting("celsius", 61);
  return 0;
}

int nvmlDeviceGetClockInfo(intptr_t device, int clock, unsigned *megahertz) {
  STEER();
  *megahertz = setting("megahertz", 1530);
  return 0;
}

int nvmlDeviceGetMaxClockInfo(intptr_t device, int clock, unsigned *megahertz) {
  STEER();
  *megahertz = 2100;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(intptr_t device, uint64_t *reasons) {
  STEER();
  *reasons = setting("clock_reasons", 0);
  return 0;
}
