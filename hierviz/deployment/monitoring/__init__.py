"""Whether a policy's new answers look as they did at calibration."""
