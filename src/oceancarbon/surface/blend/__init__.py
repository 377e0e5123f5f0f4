"""The default method: networks by province, kriging of their residuals, and boosted trees."""
