(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.
const module = {};
"use strict";var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var collate_exports={};__export(collate_exports,{Collator:()=>Collator,"String.prototype.localeCompare":()=>localeCompare,"String.prototype.toLocaleLowerCase":()=>toLocaleLowerCase,
"String.prototype.toLocaleUpperCase":()=>toLocaleUpperCase});module.exports=__toCommonJS(collate_exports);function localeList(locales){if(locales===void 0)return[];if(typeof locales!=="string"&&!Array.isArray(locales))throw new TypeError('The locale comes before the\
 options: pass ("en-US", options)');return[locales].flat().map(String)}function isSupported(tag){return/^(en|en-us|default)$/i.test(tag)}function resolveLocale(locales,advice){
const[tag="en-US"]=localeList(locales);if(!isSupported(tag))throw new RangeError(`The locale "${tag}" is not available: use "en-US", or ${advice}`);return tag.length===
2?"en":"en-US"}var Service=class{static supportedLocalesOf(locales){return localeList(locales).filter(isSupported)}};function choice(options,name,allowed){const value=options[name];
if(value===void 0)return void 0;if(!allowed.includes(`${value}`))throw new RangeError(`The option ${name} cannot be "${value}": use ${allowed.map(v=>`"${v}"`).join(
", ")}`);return`${value}`}function reusing(build){let last;return(locales,options)=>{let key="";for(const name in options)key+=`${name}:${typeof options[name]}:${options[name]},`;if(!last||
last.locales!==locales||last.key!==key||options===null||typeof locales==="object"){last={locales,key,service:build(locales,options)}}return last.service}}var asciiOrder=" _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";var asciiWeights=Array.from({length:128},(_,code)=>asciiOrder.indexOf(String.
fromCharCode(code).toLowerCase()));var beyondAscii=/[^ -~]/;var Collator=class extends Service{#locale;#usage;#settings;constructor(locales,options={}){super();
this.#locale=resolveLocale(locales,"compare with < and >");this.#usage=choice(options,"usage",["sort","search"])??"sort";choice(options,"collation",["default"]);
this.#settings={sensitivity:choice(options,"sensitivity",["base","accent","case","variant"])??"variant",ignorePunctuation:Boolean(options.ignorePunctuation),numeric:Boolean(
options.numeric),caseFirst:choice(options,"caseFirst",["upper","lower","false"])??"false"}}get compare(){const settings=this.#settings;return(a,b)=>compare(`${a}`,
`${b}`,settings)}resolvedOptions(){return{locale:this.#locale,usage:this.#usage,...this.#settings,collation:"default"}}};function compare(a,b,settings){if(a===b)
return 0;if(!settings.ignorePunctuation&&!beyondAscii.test(a)&&!beyondAscii.test(b))return compareAscii(a,b,settings);const{sensitivity,caseFirst,numeric,ignorePunctuation}=settings;
return Number(host("compare",`${sensitivity}\0${caseFirst}\0${numeric}\0${ignorePunctuation}\0${field(a)}\0${field(b)}`))}function field(text){return text.toWellFormed().
normalize("NFD").replaceAll("\0","")}function compareAscii(a,b,{numeric,sensitivity,caseFirst}){let byCase=0;let i=0;let j=0;while(i<a.length&&j<b.length){const x=a.
charCodeAt(i);const y=b.charCodeAt(j);if(numeric&&x>=48&&x<=57&&y>=48&&y<=57){const[first,firstDigits]=numberAt(a,i);const[second,secondDigits]=numberAt(b,j);if(firstDigits!==
secondDigits)return Math.sign(firstDigits.length-secondDigits.length)||(firstDigits<secondDigits?-1:1);i+=first.length;j+=second.length;continue}if(x!==y){if(asciiWeights[x]!==
asciiWeights[y])return asciiWeights[x]<asciiWeights[y]?-1:1;byCase||=x>y===(caseFirst==="upper")?1:-1}i++;j++}return Math.sign(a.length-i-(b.length-j))||(sensitivity===
"base"||sensitivity==="accent"?0:byCase)}var number=/0*(\d*)/y;function numberAt(text,index){number.lastIndex=index;return number.exec(text)}var plainCompare=new Collator().
compare;var compareFor=reusing((locales,options)=>new Collator(locales,options).compare);function localeCompare(other,locales,options){return(locales===void 0&&
options===void 0?plainCompare:compareFor(locales,options))(receiver(this),other)}function receiver(value){if(value===void 0||value===null)throw new TypeError(`A\
 string method was called on ${value}`);return`${value}`}function checkCasing(locales){const[tag="en"]=localeList(locales);if(/^(tr|az|lt|el)\b/i.test(tag))resolveLocale(
tag,"toUpperCase and toLowerCase after replacing the letters that differ")}function toLocaleUpperCase(locales){checkCasing(locales);return receiver(this).toUpperCase()}
function toLocaleLowerCase(locales){checkCasing(locales);return receiver(this).toLowerCase()}
return { ...module.exports };
})
