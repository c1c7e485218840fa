import type { Forecast } from "./forecast.ts"
export const forecastPage = (_: Forecast): string => ""
