from django import template

from datajoust_challenges.browsing.galleries import galleries_of, galleries_picked_from

register = template.Library()
register.simple_tag(galleries_of)
register.simple_tag(galleries_picked_from)
