"""From a worksheet's text to syntax trees."""
